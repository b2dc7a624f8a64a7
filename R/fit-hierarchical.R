#' Fit models to a group, with partial pooling
#'
#' Each free parameter varies over subjects as a normal distribution, truncated to the range of its
#' prior. The normal's location has the parameter's prior. Its scale is exponential with mean equal
#' to the parameter's prior SD, or to 1 under a model's `preset = "published"`.
#'
#' Four chains start from separate fits of the subjects, and run until every group-level quantity
#' has an R-hat below 1.01 and the sampler's `ess`. The evidence of the whole hierarchical model
#' then comes from importance sampling squared (Tran et al., 2021), run to the sampler's `se`. A
#' fit that reaches the sampler's cap first is marked unreliable.
#'
#' In [tidy()][tidy.tiderace_fit], group-level rows have `subject` `NA`. There `a` is the mean of
#' the population and `sd(a)` its SD; `location(a)` and `scale(a)` belong to the normal before
#' truncation.
#'
#' @inheritParams fit_subjects
#' @inheritSection fit_subjects Clusters and checkpoints
#' @param groups The name of a column that is constant within subjects. Each of its levels gets a
#'   population of its own, and [posterior_contrast()] compares them.
#' @param sampler [sampler_tempered()], for its targets and its cap.
#' @inherit fit_subjects return
#' @export
#' @examples
#' \donttest{
#' four <- subset(ulrich_flanker, subject <= 4)
#' model <- model_ddm(v ~ congruency, variant = "simple")
#' fit <- fit_hierarchical(model, four, seed = 1, threads = 2)
#' subset(tidy(fit), is.na(subject))
#' }
fit_hierarchical <- function(
  models,
  trials,
  likelihood = NULL,
  seed = NULL,
  threads = NULL,
  checkpoint = NULL,
  groups = NULL,
  sampler = sampler_tempered(se = 0.3)
) {
  check_class(sampler, "tiderace_tempered", "sampler_tempered")
  plan <- plan_fit(models, trials, likelihood, sampler, seed, threads, checkpoint)
  membership <- subject_groups(plan, groups)
  plan$groups <- groups
  rough <- sampler_tempered(se = 1, ess = 50, rounds = 1, effort = sampler$effort / 2 + 1 / 8)
  jobs <- run_subjects(plan, rough, 1)
  jobs$group <- membership[vctrs::vec_match(jobs$subject, plan$subjects$key)]
  populations <- vctrs::vec_group_loc(jobs[c("model", "group")])
  tasks <- lapply(populations$loc, hierarchy_task, plan = plan, jobs = jobs)
  results <- lapply(populations$loc, function(rows) Find(has_failed, jobs$result[rows]))
  ready <- vapply(results, is.null, NA)
  results[ready] <- run_tasks(tasks[ready], threads, plan$checkpoint, "Fitting populations")
  report_failures(tasks, results)
  for (k in seq_along(results)) {
    rows <- populations$loc[[k]]
    jobs$result[rows] <- lapply(seq_along(rows), subject_result, result = results[[k]])
    results[[k]] <- results[[k]][!startsWith(names(results[[k]]), "subject.")]
  }
  fit <- new_fit(plan, jobs, class = "tiderace_hierarchical")
  fit$groups <- groups
  fit$populations <- tibble::tibble(populations$key, result = results)
  warn_unreliable(with_adequacy(fit))
}

# The group of each subject; NA without groups.
subject_groups <- function(plan, groups, call = rlang::caller_env()) {
  membership <- rep(NA_character_, nrow(plan$subjects))
  if (!is.null(groups)) {
    check_string(groups, call = call)
    check_known(groups, names(plan$trials), "column", "`groups`", call)
    found <- lapply(plan$subjects$loc, function(rows) {
      unique(as.character(plan$trials[[groups]][rows]))
    })
    mixed <- as.character(plan$subjects$key[lengths(found) > 1 | vapply(found, anyNA, NA)])
    if (length(mixed) > 0) {
      cli::cli_abort(
        c(
          "Column {.field {groups}} is missing or varies within subject {.val {mixed}}.",
          i = "Put a factor that varies within subjects in a design formula."
        ),
        call = call
      )
    }
    membership <- unlist(found)
  }
  sizes <- vctrs::vec_count(membership)
  if (any(sizes$count < 2)) {
    who <- if (is.null(groups)) "The data have" else "Group {.val {sizes$key[sizes$count < 2]}} has"
    cli::cli_abort(
      c(
        paste(who, "one subject, which says nothing of how subjects vary."),
        i = "A hierarchy needs two subjects or more; use {.fn fit_subjects} for one."
      ),
      call = call
    )
  }
  membership
}

hierarchy_task <- function(rows, plan, jobs) {
  name <- jobs$model[[rows[[1]]]]
  group <- jobs$group[[rows[[1]]]]
  members <- vctrs::vec_match(jobs$subject[rows], plan$subjects$key)
  task <- new_task(
    plan,
    name,
    trials_by_subject(plan, name)[members],
    plan$sampler,
    stream_name(plan$seed, name, group, "population"),
    paste0("Model ", name, if (!is.na(group)) paste0(", group ", group))
  )
  task$starts <- jobs$result[rows]
  task
}

scale_priors <- function(model, design) {
  lapply(design$priors, function(prior) {
    prior_gamma(1, if (model$preset == "published") 1 else 1 / prior_spread(prior))
  })
}

# The part of a population's result that belongs to its i-th subject.
subject_result <- function(i, result) {
  if (has_failed(result)) {
    return(result)
  }
  fields <- c("draws", "log_likelihood", "refinement")
  c(
    stats::setNames(result[paste("subject", i, fields, sep = ".")], fields),
    result[c("chains", "problems")]
  )
}
