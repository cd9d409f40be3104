"""The risk model's weights, as `benchmarks/fit_guard.py --write` fits them."""

INTERCEPT = -2.571
SIGNALS = {
    "cause_in_form": 6.000,
    "cause_in_mark": 5.528,
    "cause_in_pair": 0.000,
    "cause_in_shape": 4.511,
    "cause_in_slot": 0.000,
    "culprit_by_context": 0.861,
    "culprit_by_record": 0.224,
    "error_named_its_argument": 1.285,
    "error_named_its_term": 0.417,
    "fix_changed_it": 1.363,
    "fix_changed_its_shape": 1.384,
    "fix_changed_its_wording": 1.508,
    "many_suspects": 1.323,
    "near_a_failure": 0.000,
    "nearer_to_blame": 0.590,
    "neighbours_fail": 0.175,
    "never_worked": 0.015,
    "repeats_a_failure": 0.101,
    "share_untried": 0.144,
    "situation_last": 0.586,
    "situation_limit": 0.111,
    "situation_name": 0.364,
    "situation_subject": 0.259,
    "untried_values_fail": 0.497,
}
