"""Turns the containers that users pass into chunks of documents."""
