"""UI projects: HSYCO's index.xml files, the objects that we draw, and the Project Editor's drafts."""
