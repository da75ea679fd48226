# Each task is one Python function. A case is a call and the value that it must equal.
# The loop runs the `seen` cases. The `hidden` ones are written only after a change is accepted.
# `answer` is never shown to a model: a test uses it to prove that the cases can be met.

- signature: is_even(n)
  task: Return True if the integer n is even, and False otherwise.
  seen: {is_even(4): "True", is_even(7): "False"}
  hidden: {is_even(0): "True", is_even(-3): "False", is_even(-8): "True", is_even(1): "False"}
  answer: return n % 2 == 0

- signature: reverse_string(text)
  task: Return the string text reversed.
  seen: {"reverse_string('abc')": "'cba'", "reverse_string('hello')": "'olleh'"}
  hidden: {"reverse_string('')": "''", "reverse_string('a b ')": "' b a'", "reverse_string('Ab')": "'bA'"}
  answer: return text[::-1]

- signature: factorial(n)
  task: Return the factorial of n, an integer that is 0 or more.
  seen: {factorial(3): "6", factorial(5): "120"}
  hidden: {factorial(0): "1", factorial(1): "1", factorial(10): "3628800"}
  answer: return n * factorial(n - 1) if n else 1

- signature: largest(numbers)
  task: Return the largest number in the list numbers, or None if the list is empty.
  seen: {"largest([1, 5, 3])": "5", "largest([9, 2])": "9"}
  hidden: {"largest([])": None, "largest([-4, -2, -9])": "-2", "largest([0])": "0"}
  answer: return max(numbers, default=None)

- signature: count_vowels(text)
  task: Return how many vowels (a, e, i, o, u) the string text has, in either letter case.
  seen: {"count_vowels('hello')": "2", "count_vowels('sky')": "0"}
  hidden: {"count_vowels('AEIOU')": "5", "count_vowels('')": "0", "count_vowels('Banana bread')": "5"}
  answer: return sum(c in 'aeiou' for c in text.lower())

- signature: sum_of_squares(numbers)
  task: Return the sum of the squares of the numbers in the list.
  seen: {"sum_of_squares([1, 2, 3])": "14", "sum_of_squares([4])": "16"}
  hidden: {"sum_of_squares([])": "0", "sum_of_squares([-2, 2])": "8", "sum_of_squares([0.5])": "0.25"}
  answer: return sum(n * n for n in numbers)

- signature: is_prime(n)
  task: Return True if the integer n is a prime number, and False otherwise.
  seen: {is_prime(7): "True", is_prime(8): "False"}
  hidden: {is_prime(1): "False", is_prime(2): "True", is_prime(9): "False", is_prime(0): "False", is_prime(97): "True", is_prime(49): "False"}
  answer: return n > 1 and all(n % d for d in range(2, int(n ** 0.5) + 1))

- signature: fibonacci(n)
  task: Return the nth Fibonacci number, where fibonacci(0) is 0 and fibonacci(1) is 1.
  seen: {fibonacci(5): "5", fibonacci(7): "13"}
  hidden: {fibonacci(0): "0", fibonacci(1): "1", fibonacci(2): "1", fibonacci(20): "6765"}
  answer: return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

- signature: gcd(a, b)
  task: Return the greatest common divisor of the integers a and b, which are 0 or more.
  seen: {"gcd(12, 18)": "6", "gcd(7, 5)": "1"}
  hidden: {"gcd(0, 4)": "4", "gcd(9, 0)": "9", "gcd(100, 75)": "25", "gcd(8, 8)": "8"}
  answer: return gcd(b, a % b) if b else a

- signature: average(numbers)
  task: Return the mean of the list numbers, or 0 if the list is empty.
  seen: {"average([2, 4])": "3", "average([5, 5, 5])": "5"}
  hidden: {"average([])": "0", "average([1, 2])": "1.5", "average([-3, 3, 9])": "3"}
  answer: return sum(numbers) / len(numbers) if numbers else 0

- signature: is_palindrome(text)
  task: Return True if the string text reads the same backwards, ignoring letter case, and False otherwise.
  seen: {"is_palindrome('level')": "True", "is_palindrome('hello')": "False"}
  hidden: {"is_palindrome('Anna')": "True", "is_palindrome('')": "True", "is_palindrome('abca')": "False"}
  answer: return text.lower() == text.lower()[::-1]

- signature: clamp(value, low, high)
  task: Return low if value is below low, high if value is above high, and otherwise value.
  seen: {"clamp(5, 0, 10)": "5", "clamp(15, 0, 10)": "10"}
  hidden: {"clamp(-1, 0, 10)": "0", "clamp(10, 0, 10)": "10", "clamp(-7, -5, -2)": "-5"}
  answer: return max(low, min(value, high))

- signature: unique(items)
  task: Return the list items without its duplicates, keeping the order in which each first appears.
  seen: {"unique([1, 1, 2])": "[1, 2]", "unique([1, 2, 3, 2])": "[1, 2, 3]"}
  hidden: {"unique([3, 1, 3, 2])": "[3, 1, 2]", "unique([])": "[]", "unique(['b', 'a', 'b'])": "['b', 'a']"}
  answer: return list(dict.fromkeys(items))

- signature: word_counts(text)
  task: Return a dict from each word of the string text to how often it appears. Any white space separates words.
  seen: {"word_counts('a b a')": "{'a': 2, 'b': 1}", "word_counts('hi')": "{'hi': 1}"}
  hidden: {"word_counts('')": "{}", 'word_counts("to  be\nto")': "{'to': 2, 'be': 1}", "word_counts('a aa')": "{'a': 1, 'aa': 1}"}
  answer: "return {word: text.split().count(word) for word in text.split()}"

- signature: is_leap_year(year)
  task: Return True if year is a leap year of the Gregorian calendar, and False otherwise.
  seen: {is_leap_year(2024): "True", is_leap_year(2023): "False"}
  hidden: {is_leap_year(1900): "False", is_leap_year(2000): "True", is_leap_year(2022): "False", is_leap_year(1996): "True"}
  answer: return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)

- signature: chunks(items, size)
  task: Split the list items into a list of lists of the given size. The last list may be shorter.
  seen: {"chunks([1, 2, 3, 4], 2)": "[[1, 2], [3, 4]]", "chunks([1, 2], 1)": "[[1], [2]]"}
  hidden: {"chunks([1, 2, 3], 2)": "[[1, 2], [3]]", "chunks([], 3)": "[]", "chunks([1], 5)": "[[1]]"}
  answer: return [items[i:i + size] for i in range(0, len(items), size)]

- signature: median(numbers)
  task: Return the median of the list numbers, which is not empty and may be unsorted. With an even count, return the mean of the middle two.
  seen: {"median([1, 2, 3])": "2", "median([5, 9, 7])": "7"}
  hidden: {"median([4, 1, 3, 2])": "2.5", "median([8])": "8", "median([1, 1, 10])": "1"}
  answer: |
    ordered = sorted(numbers)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2

- signature: balanced(text)
  task: Return True if the brackets (), [] and {} in the string text are closed in the right order, and False otherwise. Ignore other characters.
  seen: {"balanced('([])')": "True", "balanced('(()')": "False"}
  hidden: {"balanced('([)]')": "False", "balanced(')(')": "False", "balanced('')": "True", "balanced('f(x[0]) {}')": "True"}
  answer: |
    due = []
    for c in text:
        if c in '([{':
            due.append(')]}'['([{'.index(c)])
        elif c in ')]}' and (not due or due.pop() != c):
            return False
    return not due

- signature: merge_intervals(intervals)
  task: Merge the (start, end) pairs in the list intervals that overlap or touch. They may be unsorted. Return a sorted list of tuples.
  seen: {"merge_intervals([(1, 3), (2, 5)])": "[(1, 5)]", "merge_intervals([(1, 2), (4, 5)])": "[(1, 2), (4, 5)]"}
  hidden:
    "merge_intervals([(4, 6), (1, 4)])": "[(1, 6)]"
    "merge_intervals([(1, 9), (2, 3)])": "[(1, 9)]"
    "merge_intervals([])": "[]"
  answer: |
    merged = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            first, last = merged.pop()
            start, end = first, max(last, end)
        merged.append((start, end))
    return merged

- signature: compare_versions(a, b)
  task: Compare the dotted version strings a and b number by number, and return -1, 0 or 1. A missing number counts as 0.
  seen: {"compare_versions('1.2', '1.3')": "-1", "compare_versions('2.0', '1.9')": "1"}
  hidden:
    "compare_versions('1.10', '1.9')": "1"
    "compare_versions('1.0', '1')": "0"
    "compare_versions('1', '1.0.1')": "-1"
    "compare_versions('1.01', '1.1')": "0"
  answer: |
    from itertools import zip_longest
    for x, y in zip_longest(map(int, a.split('.')), map(int, b.split('.')), fillvalue=0):
        if x != y:
            return -1 if x < y else 1
    return 0
