"""The sizes past which gdviz refuses a job, before it spends time or memory on it."""

FILE_BYTES = 500 * 1024 * 1024
ROWS = 10_000_000
COLUMNS = 2_000
WORKBOOK_CELLS = 20_000_000
MODEL_INPUTS = 200
HIDDEN_LAYERS, LAYER_UNITS = 4, 32
CLASSES = 10
SOFTMAX_WEIGHTS = 600  # classes × (inputs + 1)
MODEL_VALUES = 200_000_000
ROW_VISITS = 5_000_000_000
LOWEST_RATE, HIGHEST_RATE = 1e-200, 1e200
RATES_ON_ONE_PLOT = 6  # each needs a colour and a marker of its own
UNCOMPILED_UPDATES = 1_000_000  # in one run of Newton's method, a line search or a user's own rule
OWN_VARIABLES = 2_000
OWN_CALLS = 10_000_000  # of a user's own function, in one run
HISTORY_UPDATES, HISTORY_WEIGHTS = 100_000, 2_000_000  # past either, a run's table of history is thinned
FORMULA_STEPS = 1_000_000
FORMULA_CHARACTERS = 500
TASK_CHARACTERS = 300  # of an exercise
LESSONS, SLIDES = 100, 200  # in a saved file, and in a lesson
LESSON_BYTES = 1024 * 1024
PATH_ROWS, PATH_BYTES = 100_000, 10 * 1024 * 1024  # of a path to be checked
CHECKED_ROWS, CHECKED_VALUES = 100_000, 1_000_000  # of its table

OUT_OF_MEMORY = "This computer has too little free memory for that. Use fewer rows or fewer inputs."
