"""Diagnostic tests without a study: from a user's files to listed or selected tests."""
