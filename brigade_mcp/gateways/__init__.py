"""Programs that join a team to other services. They use only the public client."""
