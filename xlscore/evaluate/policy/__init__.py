"""What a lending policy does to held-out loans: its cut-off, grades and rules, beside the present one."""
