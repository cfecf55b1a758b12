"""From a table to rankings, trees and scores. This package computes; it never shows."""
