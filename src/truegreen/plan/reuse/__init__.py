"""Decides whether a pass from another tree still holds, so that its test need not run.

A pass comes with a record of what the test used. The argument for reusing it is an induction on
the test's steps: if all that it has executed and read so far is the same, so is what it does next.
So this package looks for *causes*: differences between the two trees that the test could meet. A
pass holds only if there is none. Whatever cannot be worked out is a cause.

Read it in this order. docs/ledger.md gives the same rules for users.

    validator      the entry point: whether a pass holds, and what must still be seen to load
    comparison     every kind of cause, for one earlier tree
    settings       a change to a manifest or a config, which the runner reads for every test
    unobserved     the causes that no record can show, which the import graph supplies
    shadows        a new file that an import may now find
    modules        a change to a module that the test loaded
    checked_types  a change to the types that the runner checks those modules against
    collected      a change to a test file that is in the record only for its cases
    edits          what differs between two fingerprints of a module
    import_order   whether changed imports still load the same code in the same order;
                   python_imports asks that of Python
    names          whether the test can come by a changed top-level name; python_names and
                   javascript_names follow it through each language
    witnesses      the tests that run only to show that a changed module still loads
    context        what all of the above may ask of the planner
"""
