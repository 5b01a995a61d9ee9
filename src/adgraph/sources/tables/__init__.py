"""Tables as people save them: text or workbooks, of participants or of features."""
