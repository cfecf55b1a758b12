"""Which question separates these rows best?"""
