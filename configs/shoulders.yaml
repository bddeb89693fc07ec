# Synthetic: four physiotherapists each examine 45 shoulders on two days, and miss a few.
title: Four therapists on two days (synthetic data)

data:
  path: ../data_examples/shoulders.csv
  id: shoulder
  rater: therapist
  occasion: day
  unit: shoulder

measures:
  abduction: {label: the angle of abduction, level: continuous, columns: abduction}
  winging: {label: scapular winging, level: ordinal, categories: [none, subtle, obvious], columns: winging}

analyses:
  angles: {type: icc, measures: [abduction]}
  signs: {type: kappa, measures: [winging]}
  design: {type: generalizability, measures: [abduction]}

verify: true

report:
  question: Can one therapist's examination stand in for another's, and for their own on another day?
