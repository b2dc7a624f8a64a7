test_that("a hierarchy that is saved and restored at every step gives the same result", {
  trials <- flanker_subjects(1:3)
  model <- simple_ddm(v ~ congruency, fixed = c(a = 0.06, ter = 0.28))
  sampler <- sampler_tempered(se = 5, ess = 50, rounds = 1, effort = 0.25)
  plan <- plan_fit(model, trials, NULL, sampler, 1, 1, NULL)
  plan <- with_switches(plan_hierarchy(plan, population_normal(correlated = TRUE), NULL), NULL)
  task <- hierarchy_task(plan, as.list(plan$hierarchies), fit_starts(plan))
  compiled <- new.env()
  job <- start_job(task, compiled)
  while (!cpp_advance(list(job), 0, 1)$done) {
    state <- cpp_job_state(job)
    job <- start_job(task, compiled)
    cpp_restore_job(job, state)
  }
  expect_identical(finish_job(job, task, ""), run_to_end(start_job(task, compiled)))
})
