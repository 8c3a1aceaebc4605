from xlscore.batch.xlsx.workbook import save_report as save_report
