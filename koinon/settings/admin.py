"""The look and navigation of the admin."""
