"""xlsx, xls and ods. Calamine reads the values; a module for each format reads the rest."""
