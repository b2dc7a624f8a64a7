formats <- list(
  posterior::as_draws,
  posterior::as_draws_array,
  posterior::as_draws_matrix,
  posterior::as_draws_list,
  posterior::as_draws_rvars
)
draws_of <- function(format, ...) as_draws_df(suppressWarnings(format(...)))

test_that("every format honours subject, model and group", {
  hierarchy <- sampled_fit("hierarchical")
  requests <- list(
    list(hierarchy, subject = 2),
    list(hierarchy, subject = 3, group = "old"),
    list(hierarchy, group = "young"),
    list(conflict_fit(), 2, "dmc")
  )
  for (request in requests) {
    expected <- do.call(draws_of, c(as_draws_df, request))
    for (format in formats) {
      found <- do.call(draws_of, c(format, request))
      expect_setequal(names(found), names(expected))
      expect_equal(as.list(found)[names(expected)], as.list(expected)[names(expected)])
    }
  }
})

test_that("a choice that cannot be honoured is refused", {
  hierarchy <- sampled_fit("hierarchical")
  for (format in formats) {
    expect_error(format(hierarchy, subject = 1, group = "old"), "is in group \"young\"")
    expect_error(format(sampled_fit(), subject = 1, group = "old"), "without groups")
    expect_error(format(hierarchy, subjects = 1), "subjects")
  }
})
