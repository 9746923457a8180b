"""Base classes for the REST API, and the routes for people and teams."""
