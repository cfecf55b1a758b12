"""From cells to typed columns: numbers, dates, times and categories."""
