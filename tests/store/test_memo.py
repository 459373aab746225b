from blackspot.store.results.memo import Memo, digest


def test_only_new_keys_are_worked_out_until_there_are_too_many():
    asked, memo = [], Memo(3)

    def lengths(words):
        asked.append([word.lower() for word in words])
        return map(len, words)

    assert memo.each(["a", "bb", "A"], str.lower, lengths) == [1, 2, 1]
    assert memo.each(["BB", "ccc", "dddd"], str.lower, lengths) == [2, 3, 4]
    assert memo.each(["a"], str.lower, lengths) == [1]
    assert asked == [["a", "bb"], ["ccc", "dddd"], ["a"]]


def test_a_digest_is_of_the_numbers_whatever_holds_them():
    assert digest((1, 2)) == digest(range(1, 3)) != digest([1, 3])
