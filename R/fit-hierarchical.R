#' Fit models to a group, with partial pooling
#'
#' The subjects' parameters are drawn from a population, which is estimated with them. By default it
#' is normal on each parameter's link, with the cells of a parameter paired; [populations] has the
#' model and its priors.
#'
#' @section Sampling and evidence:
#' Four chains climb from separate fits of the subjects, and run until the population's quantities
#' have an R-hat below 1.01 and the sampler's `ess` on their links. Those derived from them, such as
#' `sd(a)`, can fall just short. The evidence of the whole hierarchical model comes from bridge
#' sampling over the population alone, with each subject integrated out. A pilot sizes a fresh batch
#' for the sampler's `se`, and importance sampling squared (Tran et al., 2021) checks the result. A
#' fit that fails a check within the sampler's cap is marked unreliable.
#'
#' @section Group-level estimates:
#' In [tidy()][tidy.tiderace_fit] and in [draws], the rows with `subject` `NA` are these.
#'
#' | Name | Meaning |
#' |---|---|
#' | `a[speed]` | The centre: the median subject, in the parameter's own unit |
#' | `sd(a[speed])` | Half the width of the central 68% of subjects, in that unit |
#' | `location(a[speed])`, `scale(a[speed])` | The mean and SD on the link |
#' | `scale(a ~ 1)` | The SD of the subjects' levels, on the link |
#' | `scale(a ~ emphasis)` | The SD of their differences between two cells, on the link |
#' | `cor(a,ter)` | A correlation on the links, free of trial noise |
#' | `ter[+age_group:old]` | A difference from the first level, on the link |
#' | `v[+anxiety]` | A slope per unit, on the link |
#' | `ter[age_group:old]` | The centre of those subjects, in the parameter's own unit |
#'
#' Under `population_truncated()`, `a[speed]` is the mean and `sd(a[speed])` the SD; the location
#' and the scale are those of the normal before truncation.
#'
#' With a regression, `ter` itself is at the first level of each factor and the mean of each
#' covariate, and the SDs are those around the regression.
#'
#' @inheritParams fit_subjects
#' @inheritSection fit_subjects Clusters and checkpoints
#' @param groups The name of a column that is constant within subjects. Each of its levels gets a
#'   whole population of its own, and [posterior_contrast()] compares them. To ask whether groups
#'   differ in one parameter, use a formula in `population`.
#' @param sampler [sampler_tempered()], for its targets and its cap.
#' @param population [population_normal()] or [population_truncated()]. The default is the first,
#'   but the second for a model with `preset = "published"`.
#' @inherit fit_subjects return
#' @seealso [compare_effects()] for a Bayes factor for each effect.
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
  sampler = sampler_tempered(se = 0.3),
  population = NULL
) {
  check_class(sampler, "tiderace_tempered", "sampler_tempered")
  plan <- plan_fit(models, trials, likelihood, sampler, seed, threads, checkpoint)
  plan <- plan_hierarchy(plan, population, groups)
  starts <- fit_starts(plan)
  results <- run_hierarchies(plan, plan$hierarchies, starts)
  warn_unreliable(with_adequacy(new_hierarchical_fit(plan, plan$hierarchies, starts, results)))
}

# Adds each model's `populations`, each subject's group as `membership`, and `hierarchies`: a table
# of model, group and layout.
plan_hierarchy <- function(plan, population, groups, call = rlang::caller_env()) {
  for (name in names(plan$models)) {
    check_fittable(plan$models[[name]], plan$designs[[name]], limits$hierarchical, call)
  }
  plan$populations <- resolve_populations(population, plan, call)
  plan$membership <- subject_groups(plan, groups, call)
  plan$groups <- groups
  keys <- tibble::as_tibble(expand.grid(
    model = names(plan$models),
    group = unique(plan$membership),
    stringsAsFactors = FALSE,
    KEEP.OUT.ATTRS = FALSE
  ))
  layouts <- Map(
    function(name, group) {
      population_layout(
        plan$populations[[name]],
        plan$models[[name]],
        plan$designs[[name]],
        plan$trials,
        plan$subjects,
        which(plan$membership %in% group),
        call
      )
    },
    keys$model,
    keys$group
  )
  plan$hierarchies <- tibble::tibble(keys, layout = unname(layouts))
  plan
}

# The group of each subject; NA without groups.
subject_groups <- function(plan, groups, call) {
  membership <- rep(NA_character_, nrow(plan$subjects))
  if (!is.null(groups)) {
    check_string(groups, call = call)
    check_known(groups, names(plan$trials), "column", "`groups`", call)
    membership <- as.character(subject_column(groups, plan$trials, plan$subjects, call))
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

# Rough fits of each subject alone, as run_subjects() gives them, with their `group`.
fit_starts <- function(plan, call = rlang::caller_env()) {
  scout <- new_sampler("tiderace_scout", "scout", effort = plan$sampler$effort / 2)
  # The population will also draw a subject away from a minor mode, so a lighter search will do.
  plan$models <- lapply(plan$models, function(model) replace(model, "search", sqrt(model$search)))
  jobs <- run_subjects(plan, scout, 1, call)
  jobs$group <- plan$membership[vctrs::vec_match(jobs$subject, plan$subjects$key)]
  jobs
}

member_rows <- function(jobs, model, group) which(jobs$model == model & jobs$group %in% group)

# A result for each row of `hierarchies`. Its `variant`, if it has that column, tells apart several
# layouts of one model.
run_hierarchies <- function(plan, hierarchies, starts, call = rlang::caller_env()) {
  tasks <- lapply(seq_len(nrow(hierarchies)), function(k) {
    hierarchy_task(plan, as.list(hierarchies[k, ]), starts)
  })
  results <- lapply(tasks, function(task) Find(has_failed, task$starts))
  ready <- vapply(results, is.null, NA)
  results[ready] <- run_tasks(tasks[ready], plan$threads, plan$checkpoint, "Fitting populations")
  report_failures(tasks, results, call)
  results
}

hierarchy_task <- function(plan, hierarchy, starts) {
  name <- hierarchy$model
  group <- hierarchy$group
  rows <- member_rows(starts, name, group)
  members <- vctrs::vec_match(starts$subject[rows], plan$subjects$key)
  task <- new_task(
    plan,
    name,
    trials_by_subject(plan, name)[members],
    plan$sampler,
    stream_name(plan$seed, name, group, hierarchy$variant %||% "population"),
    toString(c(paste("Model", name), if (!is.na(group)) paste("group", group), hierarchy$variant))
  )
  task$starts <- starts$result[rows]
  task$layout <- hierarchy$layout[[1]]
  task
}

new_hierarchical_fit <- function(plan, hierarchies, jobs, results) {
  for (k in seq_along(results)) {
    rows <- member_rows(jobs, hierarchies$model[[k]], hierarchies$group[[k]])
    jobs$result[rows] <- lapply(seq_along(rows), subject_result, result = results[[k]])
    results[[k]] <- results[[k]][!startsWith(names(results[[k]]), "subject.")]
  }
  fit <- new_fit(plan, jobs, class = "tiderace_hierarchical")
  for (name in names(fit$settings)) {
    fit$settings[[name]]$population <- plan$populations[[name]]
  }
  fit$groups <- plan$groups
  fit$populations <- tibble::tibble(hierarchies[c("model", "group", "layout")], result = results)
  fit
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

# The `layout` and `result` of one population.
fitted_population <- function(fit, model, group) {
  row <- member_rows(fit$populations, model, group)
  list(layout = fit$populations$layout[[row]], result = fit$populations$result[[row]])
}
