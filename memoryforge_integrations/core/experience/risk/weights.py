"""The risk model's weights, as `benchmarks/fit_guard.py --write` fits them."""

INTERCEPT = -2.578
SIGNALS = {
    "cause_in_form": 25.519,
    "cause_in_mark": 5.001,
    "cause_in_pair": 0.000,
    "cause_in_shape": 4.003,
    "cause_in_slot": 0.000,
    "culprit_by_context": 0.856,
    "culprit_by_record": 0.231,
    "error_named_its_argument": 1.259,
    "error_named_its_term": 0.439,
    "fix_changed_it": 1.366,
    "fix_changed_its_shape": 1.462,
    "fix_changed_its_wording": 1.517,
    "many_suspects": 1.327,
    "near_a_failure": 0.000,
    "nearer_to_blame": 0.619,
    "neighbours_fail": 0.180,
    "never_worked": 0.004,
    "repeats_a_failure": 0.036,
    "share_untried": 0.158,
    "situation_last": 0.583,
    "situation_limit": 0.110,
    "situation_name": 0.374,
    "situation_subject": 0.251,
    "untried_values_fail": 0.463,
}
