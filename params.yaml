# The study's settings. After an edit, `adgraph run`, `snakemake` or `dvc repro` reruns what it affects.
# An empty value takes the default, or the protocol's. git tracks this file: write no ID in it.

seed: 0 # Of the splits and of every fit. Fix it before you look at results.
protocol: standard # quick to try things out, standard to report, paper for the papers' full grids
device: auto # Of the graph models: auto takes a GPU if there is one; or cpu, or cuda

data:
  simulated: true # false for your own data, which `adgraph init` links under data/raw
  participants: # A table with an ID, a label and, if known, age, sex, site and mmse
  label: diagnosis # The column of that table to predict
  columns: {} # Your headers, where they differ: {participant_id: PTID, site: scanner, head_size: TIV}
  aal90: [] # Folders of modulated grey-matter maps, or tables. A path may hold *
  desikan68: [] # FreeSurfer folders or tables
  adni: # A folder of ADNI's tables, in place of participants and desikan68
  tables: {} # Blocks from tables with an ID and any measures: {csf: [data/raw/csf.csv]}
  blocks: {} # Blocks from columns of the participants table: {genes: [APOE], tests: [ADAS, FAQ]}
  parcellations: {} # Blocks from other statistics in the FreeSurfer folders: {destrieux: aparc.a2009s}
  maps: {} # Blocks from folders of PET or other maps: {amyloid: [data/raw/amyloid]}
  atlases: {} # The label image for each of those, or aal90 or desikan68: {amyloid: aal90}
  statistics: {} # sum or mean for each. Empty: the sum of modulated grey matter, or else the mean
  visit: # Which of a person's visits to take. Empty: the baseline
  all_visits: false # true makes each visit a row with its own label. A person's visits share their weight
  id_pattern: # If `adgraph check` misreads your IDs, their form: '(?P<person>P\d+)_(?P<visit>.+)'
  headers: {} # New names for headers of any table: {TIV: eTIV, ID: record}
  missing_values: [] # Codes that mean "missing" in the participants table and your tables: [999, -9]
  codes: {} # What a column's codes mean: {sex: {1: M, 2: F}, education: {99: n/a}}

simulation: # Only with data.simulated
  seed: 0
  maps: {AD: 51, NC: 52, MCIp: 43, MCIn: 56} # People with a grey-matter map
  freesurfer: {AD: 198, MCI: 198, NC: 198} # People with a FreeSurfer folder

aal90:
  atlas: # Your own AAL image, to match earlier work. Empty: the original at 1 mm
  max_nan_share: 0.05 # A map with more of a region missing than this is excluded

desikan68:
  parcellation: desikan # dkt if that is all you have (FastSurfer's default, 62 regions)
  subcortical: false # true gives the hippocampus and other aseg volumes to the papers' experiments too
  head_size_litres: [0.8, 2.4] # Outside this, FreeSurfer has failed. Widen it for children

adni: # Only with data.adni
  horizon_months: 36 # MCIp converts within this time, and MCIn is followed this long
  window_days: 90 # How far a diagnosis, a score or an assay may lie from its scan
  accepted_qc: [Pass, Unrated] # OVERALLQC. Most recent scans are unrated; also Partial, Fail

cohort:
  standard_labels: true # CN and control are NC, MCI includes MCIp and MCIn. false: as written
  rename: {} # Further spellings: {SMC: NC}. A label that is in no task is not selected
  where: {} # Select by any column: {site: [Guys, HH]}
  leave_out: ["*381_S_*", ADNI381S*] # Patterns of IDs. ADNI advises against these participants
  window_days: 90 # How far a dated row of your own tables may lie from the participant's date
  max_loss: 0.2 # Stop if a larger share is excluded. Raise it only when you know why they are

predictors: # Name a column by its header, or a whole block
  leave_out: [] # Columns or blocks not to predict from: [comments, area]
  allow: [] # MMSE and CDR define the diagnosis, so they predict it only if named here: [MMSE]
  mri: [] # Your own blocks that come from MRI, for the figure of what MRI adds

# A task is one of these. Names such as ADAS13 are columns of the participants table.
#   [AD, NC]: classes to tell apart. The first is the positive one, and the last the reference
#   {continuous: ADAS13}: a number to predict
#   {time: months, event: dementia}: when an event happens. `event` is 1 if it did, and `time` runs
#     to it or to the last contact. It may also have a `horizon` (the years by which risks are
#     scored), a `unit` (years, months, weeks or days), and `since` (a column to subtract from `time`)
tasks:
  AD-NC: [AD, NC]
  AD-MCI: [AD, MCI]
  NC-MCI: [MCI, NC]
  MCIn-MCIp: [MCIp, MCIn]
  3class: [AD, MCI, NC]
  4class: [AD, MCIp, MCIn, NC]
  conversion: {time: years_followed, event: conversion, horizon: 3}

experiments: [] # Any of multimodal, label-ratio and nested-cv. Empty: all that the data and the methods allow

primary_method: # The one that the report opens with. Fix it beforehand. Empty: fusion, or else the first below

hold_out: # People who take no part in any fit or choice, and only test the final models
  where: {} # Some of the study's own, by any column: {site: [IOP]}
  cohorts: {} # Others, with files as under data: {second: {participants: new.tsv, desikan68: [new]}}
  adapt_on: 0 # 20 also tests the models after adapting them to each site, on 20 of its controls

class_weights: true # All classes weigh alike in every method. false favours the larger ones
top_regions: 15 # How many regions count as a ranking's top

multimodal: # Everyone who has any block, on all blocks, and what each block adds
  repeats: # Of the cross-validation. quick: 1; otherwise 10
  folds: 5 # More folds train on more people, and take longer
  head_size_correction: # Divide volumes and areas by head size. Empty: FreeSurfer's, but not the maps'

label_ratio: # The IDGCN paper's experiment: few labels, everyone's features in view
  ratios: # Shares of subjects to train on. quick: [0.1, 0.4]; otherwise [0.1, 0.2, 0.3, 0.4]
  splits: # Random splits at each ratio. quick: 3; otherwise 20
  feature_set: # aal90, desikan68 or any blocks: [thickness, csf]. Empty: aal90 if you have it
  feature_type: # volume, thickness, subcortical, area or all. Empty: volume if you have it
  head_size_correction: # Divide volumes by head size. Empty: for desikan68, but not for aal90
  neighbours: # How many like subjects each one is linked to. Empty: the square root of their number
  sensitivity: # Values at which to try IDGCN, one parameter at a time. [] skips one
    lambda0:
    lambda1:
    lambda2:

nested_cv: # The graph-matching paper's experiment: repeated nested cross-validation
  tasks: # Empty: every two-class or continuous task, except the papers' AD-MCI and MCIn-MCIp
  repeats: # quick: 1; otherwise 10
  folds: # quick: 5; otherwise 10
  inner_folds: 5 # For tuning. Lower it for a small class
  feature_set: # As above. Empty: desikan68 if you have it
  head_size_correction: # As above
  thickness_scale: cohort # own divides thickness by the subject's own ThickStd first
  balance: false # true samples the classes down to 1:1, as the paper does
  clinical_targets: [] # Scores that guide feature selection beside the label: [mmse]
  clinical_scores: [mmse] # Scores for lasso-com and gm-com to predict
  epsilon: 0.1 # In those predictions, an error under this many SDs is ignored. Raise it for a noisy score
  leave_site_out: false # true also tests everyone with a model that never saw their site
  permutations: 0 # Reruns on shuffled labels, for a p-value. 199 or more; each costs one repeat

confounds: # Fitted without the test subjects and without the label
  regress: [] # Columns to regress out: [age, sex, head_size]
  harmonise: false # true removes site effects with ComBat. Use it if the report says site predicts
  batch: [site] # The columns that ComBat goes by. For many small sites: [field_strength, software]
  min_site_size: 10 # A smaller or unseen batch is left as it is

final_models: # For `adgraph predict`
  freeze: true # false saves a little time if you will not predict
  folds: # For comparing and calibrating them. quick: 3; otherwise 5
  controls: [] # The labels that a new person is compared with. Empty: NC, or else the task's last class

compute:
  memory_gb: 2 # For one batch of graph models. On a GPU, give most of its memory
  minutes_per_job: 2 # Longer work is cut into jobs of about this long on a CPU. On a GPU, give 60

# Delete a method to leave it out. A list is a grid, tuned on validation subjects, and a value here
# wins over the protocol's. docs/grids.md lists every method's settings and grids. To add any
# scikit-learn classifier or regressor:
#   forest: {estimator: sklearn.ensemble.RandomForestClassifier, max_depth: [3, 10]}
methods:
  idgcn:
    lambda0: # Larger keeps fewer regions in the ranking. The paper calls it lambda
    lambda1: # How much that choice of regions counts. Keep lambda0 times lambda1 well under 100, or no region is left
    lambda2: # Larger makes the ranking of regions follow the labels more closely
    gamma: # Larger makes each subject listen to all their neighbours. Smaller leaves more weight on their own features
    edge_sign: # Keep -1, so that like subjects inform each other most. 1 follows the paper's printed equation
    alpha_start: # Larger favours the nearest neighbours from the start of training
    gcn_input: # x classifies from all regions, as in the paper; xw from the chosen ones, so that the ranking explains the result
    hidden: # The size of the network. A larger one seldom helps with a few hundred subjects
    dropout: # From 0 to 1. Raise it if the model learns its training subjects by heart
    learning_rate: # The size of each training step. Lower it if a fit diverges
    graph_learning_rate: # The same, for the choice of regions and for the graph
    weight_decay: # Larger gives a simpler model, which suits few labels
    max_epochs: # The most passes over the data. Raise it only if fits reach it
    patience: # A fit stops after this many passes without progress. Larger is slower and more thorough
  idgcn-plus: {}
  idgcn-np: {}
  idgcn-ni: {}
  idgcn-l2: {}
  gcn: {}
  glcn: {}
  agnn: {}
  rfslda: {}
  anova: {}
  gm-com:
    lambda1: # From 0 to 1. Near 0 keeps nearly all regions, and near 1 almost none
    lambda2: # Leave it: raising it does the same as lowering lambda1 and lambda3 together
    lambda3: # Larger favours regions that keep like subjects alike. 0 turns the method into plain LASSO
    beta: # From 0 to 1: how much the classifier relies on volume, against thickness
    C: # Smaller gives a simpler model, which suits a small or noisy cohort
  gm-concat: {}
  gm-ct: {}
  gm-gmv: {}
  lasso-com: {}
  lasso-ct: {}
  lasso-gmv: {}
  fusion:
    prior_sd: # Larger lets it trust some blocks far more than others. Near 0 trusts all alike
  logistic: # Ridge regression for a number, and a Cox model for a time to an event
    C: # Smaller gives a simpler model, which suits many features and few people
  svm: {}
  demographics: {}
