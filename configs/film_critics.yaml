# Gene Siskel's and Roger Ebert's reviews of 160 films, April 1995 to September 1996. From Agresti, A., and
# Winner, L. (1997). Evaluating agreement and disagreement among movie reviewers. Chance, 10, 10-14.
title: Two film critics, agreement and severity

data:
  path: ../data_examples/film_critics.csv
  count: films
  unit: film

measures:
  review:
    label: the review
    level: ordinal
    categories: [con, mixed, pro]
    raters: {Siskel: siskel, Ebert: ebert}

analyses:
  agreement:
    type: kappa
    title: Do they agree?
    question: Do the two critics give a film the same review, more often than chance would bring about?
    measures: [review]
  margins:
    type: marginal_homogeneity
    title: Is one harsher?
    question: Does one critic give more good reviews, or more bad ones, than the other?
    measures: [review]
  models:
    type: square_models
    title: How do they disagree?
    question: When they disagree, does one of them tend to be the kinder?
    measures: [review]
  latent:
    type: latent_trait
    title: Do they rank films alike?
    question: Do they see the same quality in a film, and ask as much of it for a good review?
    measures: [review]

verify: true

report:
  question: Do Siskel and Ebert agree, and is one of them harsher?
