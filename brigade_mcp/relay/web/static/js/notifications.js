// Browser notifications.
export {};
