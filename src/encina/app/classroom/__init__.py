"""A class, served from the teacher's computer: a worksheet, a contest and the marks.

`content` is made once from a table and `store` keeps it, with everyone's work, in one file.
`pupils` and `teacher` hold each side's pages, and `serving` decides who reaches which.
"""
