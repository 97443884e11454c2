"""Check my descent: find the loop that reproduces a path which somebody else's code made. Read it in this order.

slips.py        the mistakes that are known, one small function each
loop.py         a loop as a student might write it, run at many rates at once
reading.py      arrays, files and pasted print output, as columns of numbers
path.py         which of those columns are weights or costs, and how exact they are
conventions.py  all that a right loop is free to choose: scaling, batches, what it prints and when
search.py       running each loop, to see which reproduces the path
shuffled.py     the spread over seeds, for a path whose order of rows cannot be known
diagnosis.py    the outcome, told in the sentences of facts.py
"""
