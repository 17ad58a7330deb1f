"""What a stored study found: summary, comparison, export, report and status."""
