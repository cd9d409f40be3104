"""The risk model's weights, as `benchmarks/fit_guard.py --write` fits them."""

INTERCEPT = -2.737
SIGNALS = {
    "cause_in_form": 6.292,
    "cause_in_mark": 1.113,
    "cause_in_pair": 0.425,
    "cause_in_shape": 6.160,
    "cause_in_slot": 0.259,
    "culprit_by_context": 2.104,
    "culprit_by_record": 0.694,
    "error_named_its_argument": 1.164,
    "error_named_its_term": 0.353,
    "fix_changed_it": 0.924,
    "fix_changed_its_shape": 1.275,
    "fix_changed_its_wording": 0.633,
    "many_suspects": 0.420,
    "near_a_failure": 0.976,
    "nearer_to_blame": 0.917,
    "neighbours_fail": 0.204,
    "never_worked": 0.388,
    "repeats_a_failure": 0.130,
    "share_untried": 0.416,
    "untried_values_fail": 0.469,
}
