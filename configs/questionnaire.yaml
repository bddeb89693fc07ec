# An invented Likert questionnaire with two subscales: 150 people, 125 of them retested after about two weeks.
# The answers are synthetic. No real person is in it.
title: Energy and calm questionnaire (synthetic data)

data:
  path: ../data_examples/questionnaire.csv
  id: id
  dates: {T1: date_t1, T2: date_t2}

measures:
  answers:
    label: the questionnaire
    level: ordinal
    categories: {1: never, 2: rarely, 3: sometimes, 4: often, 5: always}
    columns: {T1: 'q{item}_t1', T2: 'q{item}_t2'}

scores:
  energy: {sum: answers, label: Energy, items: [1, 2, 3, 4, 5, 6], reverse: [3, 5], min_answered: 5, mic: 6}
  calm: {sum: answers, label: Calm, items: [7, 8, 9, 10, 11, 12], reverse: [8, 11], min_answered: 5}
  total: {sum: answers, label: Total, reverse: [3, 5, 8, 11], min_answered: 10}

analyses:
  scores:
    type: icc
    title: Test-retest reliability
    measures: [energy, calm, total]
  scales:
    type: consistency
    title: Can the items be added up?
    measures: [energy, calm, total]

verify: true

report:
  question: Are the two subscales reliable, and can they be added into one total?
