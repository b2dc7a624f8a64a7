# Methods that carry a trials table through vctrs and dplyr. A grouped table keeps its trials
# class in front of dplyr's, since dplyr rebuilds grouped tables from their bare columns.

# nolint start: object_name_linter, object_length_linter.

# dplyr::bind_rows() binds with vctrs, strips the result's attributes, and restores those of its
# first table alone. What the other tables added is kept here, with the RTs that it belongs to.
last_restored <- new.env(parent = emptyenv())

#' @importFrom vctrs vec_ptype2 vec_cast vec_restore
#' @export
vec_restore.tiderace_trials <- function(x, to, ...) {
  out <- restore_trials(NextMethod(), to)
  last_restored$rt <- .subset2(out, "rt")
  last_restored$findings <- get_trial_attributes(to)[trial_findings]
  out
}

common_trials <- function(x, y, template, ...) {
  restore_trials(vctrs::tib_ptype2(x, y, ...), template, dropped = NULL)
}

#' @export
vec_ptype2.tiderace_trials.tiderace_trials <- function(x, y, ...) {
  common_trials(x, y, common_template(x, y), ...)
}

#' @export
vec_ptype2.tiderace_trials.tbl_df <- function(x, y, ...) common_trials(x, y, x, ...)

#' @export
vec_ptype2.tiderace_trials.data.frame <- vec_ptype2.tiderace_trials.tbl_df

#' @export
vec_ptype2.tbl_df.tiderace_trials <- function(x, y, ...) common_trials(x, y, y, ...)

#' @export
vec_ptype2.data.frame.tiderace_trials <- vec_ptype2.tbl_df.tiderace_trials

#' @export
vec_cast.tiderace_trials.tiderace_trials <- function(x, to, ...) {
  restore_trials(vctrs::tib_cast(x, to, ...), to)
}

#' @export
vec_cast.tiderace_trials.tbl_df <- vec_cast.tiderace_trials.tiderace_trials

#' @export
vec_cast.tiderace_trials.data.frame <- vec_cast.tiderace_trials.tiderace_trials

#' @export
vec_cast.tbl_df.tiderace_trials <- function(x, to, ...) vctrs::tib_cast(x, to, ...)

#' @export
vec_cast.data.frame.tiderace_trials <- function(x, to, ...) vctrs::df_cast(x, to, ...)

#' @export
`names<-.tiderace_trials` <- function(x, value) restore_trials(NextMethod(), x)

#' @exportS3Method dplyr::dplyr_reconstruct
dplyr_reconstruct.tiderace_trials <- function(data, template) {
  rt <- .subset2(data, "rt")
  if (rlang::is_reference(rt, last_restored$rt) && !rlang::is_reference(rt, template[["rt"]])) {
    for (name in trial_findings) {
      attr(template, name) <- union_of(attr(template, name), last_restored$findings[[name]])
    }
  }
  restore_trials(NextMethod(), template, dropped = NULL)
}

#' @exportS3Method dplyr::dplyr_row_slice
dplyr_row_slice.tiderace_trials <- function(data, i, ...) restore_trials(NextMethod(), data)

#' @exportS3Method dplyr::dplyr_col_modify
dplyr_col_modify.tiderace_trials <- function(data, cols) restore_trials(NextMethod(), data)

#' @exportS3Method dplyr::group_by
group_by.tiderace_trials <- function(.data, ...) restore_trials(NextMethod(), .data)

#' @exportS3Method dplyr::ungroup
ungroup.tiderace_trials <- function(x, ...) restore_trials(NextMethod(), x)

#' @exportS3Method dplyr::rowwise
rowwise.tiderace_trials <- function(data, ...) restore_trials(NextMethod(), data)

#' @exportS3Method dplyr::group_modify
group_modify.tiderace_trials <- function(.data, .f, ...) restore_trials(NextMethod(), .data)

# nolint end
