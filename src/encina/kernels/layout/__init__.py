"""From a table's cells to the codes, lists and sorted rows that growth reads."""
