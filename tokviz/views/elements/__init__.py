"""Small parts that several views draw, such as token chips and paged tables."""
