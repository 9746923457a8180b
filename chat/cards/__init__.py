"""Calls, cards and layouts as plain HTML, for the basic view and the PDF."""
