"""`controls --change`: do new tests fail without the change, and does some test hold each line?"""
