"""Cards that were made elsewhere: a table of characteristic, bin and points becomes the sections of a card.

`rows` finds the table's columns and reads its numbers. `labels` says what each bin's text holds, with `intervals`
for the ranges that people type and `libraries` for what toad, optbinning and scorecardpy print. `chain` joins a
characteristic's ranges, and `card` puts it all together.
"""
