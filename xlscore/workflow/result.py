from xlscore.workflow.cases import Result as Result
