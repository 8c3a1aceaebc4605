"""The experiments of the two source papers, repeated with xlscore."""
