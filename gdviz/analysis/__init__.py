"""What a run means: the exact optimum, rate limits, verdicts, landscapes and metrics."""
