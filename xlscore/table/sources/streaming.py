from xlscore.table.sources.opening import is_text_table as is_text_table
from xlscore.table.sources.opening import stream_tables as stream_tables
