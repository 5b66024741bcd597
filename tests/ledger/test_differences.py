from tests.graph.trees import Link, Repository


def test_many_trees_are_compared_at_once_and_an_unreadable_one_is_left_out(tmp_path):
    repository = Repository(tmp_path)
    old = repository.tree({"same": "", "edited\n:1 a": "1", "gone/a": "", "turned": "", "link": Link("same")})
    new = repository.tree({"same": "", "edited\n:1 a": "2", "turned/a": "", "link": Link("turned")})
    found = new.changes_from([old.id, "1" * 40, new.id])
    assert found.keys() == {old.id, new.id} and found[new.id] == {}
    changes = found[old.id]
    assert changes.keys() == {"edited\n:1 a", "gone", "gone/a", "turned", "turned/a", "link"}
    assert changes["edited\n:1 a"].before == old.blobs["edited\n:1 a"] and not changes["edited\n:1 a"].mode_changed
    assert changes["gone"].is_folder and changes["link"].is_link
    assert changes["turned"].came_or_went and not changes["turned"].is_folder
