"""Importing the files and functions that a user names, and reporting their failures."""
