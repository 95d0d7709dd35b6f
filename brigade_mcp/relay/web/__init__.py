"""The web app: pages for people, on top of the API's own handlers."""
