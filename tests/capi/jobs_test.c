/* Tests of handle ownership in the queue and the counter. */

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* client;

static covey_hold* take(int64_t attempts) {
  covey_hold* job = NULL;
  const covey_result* result = RESULT(covey_jobs_take(client, SIZED("/q"), TIMEOUT_MS, NOW));
  SAME("mail", covey_result_data(result, NULL));
  EQUAL(attempts, covey_result_count(result));
  OK(covey_request_take_hold(last_request, &job));
  return job;
}

static int64_t size(void) {
  return covey_result_count(RESULT(covey_jobs_size(client, SIZED("/q"), NOW)));
}

static void only_finishing_removes_a_job(void) {
  OK(DONE(covey_jobs_put(client, SIZED("/q"), SIZED("mail"), 0, 0, NOW)));
  /* This hold is never taken from its request, so it is not an attempt. */
  OK(DONE(covey_jobs_take(client, SIZED("/q"), TIMEOUT_MS, NOW)));
  covey_hold_release(take(1));

  covey_hold* job = take(2);
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_job_retry(job, -1, NOW)));
  OK(covey_hold_check(job));
  OK(DONE(covey_job_retry(job, 1, NOW)));
  EQUAL(COVEY_LOCK_LOST, DONE(covey_job_finish(job, NOW)));
  covey_hold_release(job);
  EQUAL(1, size());

  job = take(3);
  OK(DONE(covey_job_finish(job, NOW)));
  OK(DONE(covey_hold_unlock(job, NOW)));
  covey_hold_release(job);
  EQUAL(0, size());
}

static void a_lock_is_no_job_but_fences_a_counter(void) {
  covey_hold* hold = lock(client, "/lock");
  EQUAL(COVEY_BAD_ARGUMENTS, DONE(covey_job_finish(hold, NOW)));
  EQUAL(INT64_MIN,
        covey_result_count(RESULT(covey_counter_add(client, SIZED("/n"), INT64_MIN, hold, NOW))));
  OK(DONE(covey_hold_unlock(hold, NOW)));
  EQUAL(COVEY_LOCK_LOST, DONE(covey_counter_add(client, SIZED("/n"), 1, hold, NOW)));
  EQUAL(INT64_MIN, covey_result_count(RESULT(covey_counter_get(client, SIZED("/n"), NOW))));
  covey_hold_release(hold);
}

static void a_job_outlives_its_client(void) {
  OK(DONE(covey_jobs_put(client, SIZED("/q"), SIZED("mail"), 0, 0, NOW)));
  covey_hold* job = take(1);
  covey_client_close(client);
  EQUAL(COVEY_LOCK_LOST, DONE(covey_job_finish(job, NOW)));
  covey_hold_release(job);
}

static void closing_waits_for_writes_of_several_steps(void) {
  covey_client* leaving = NULL;
  OK(covey_client_open(covey_cluster_address(cluster, COVEY_ALL_SERVERS), NULL, &leaving));
  OK(covey_jobs_put(leaving, SIZED("/new/q"), SIZED("mail"), 0, 60000, NULL, 0, NULL));
  OK(covey_counter_add(leaving, SIZED("/new/n"), 7, NULL, NULL, 0, NULL));
  OK(covey_client_put(leaving, SIZED("/new/a/b"), SIZED("x"), NULL, NULL, 0, NULL));
  covey_client_close(leaving);

  EQUAL(1, covey_result_count(RESULT(covey_jobs_size(client, SIZED("/new/q"), NOW))));
  EQUAL(7, covey_result_count(RESULT(covey_counter_get(client, SIZED("/new/n"), NOW))));
  SAME("x",
       covey_result_data(RESULT(covey_client_get(client, SIZED("/new/a/b"), NULL, NOW)), NULL));
}

static void closing_keeps_a_retrys_delay_and_grants_nothing(void) {
  covey_client* leaving = connect_to_cluster(cluster);
  covey_hold* job = NULL;
  covey_request* waiting = NULL;
  covey_hold* held = lock(client, "/late");
  OK(covey_lock_acquire(leaving, SIZED("/late"), COVEY_FOREVER, 0, NULL, 0, &waiting));
  OK(DONE(covey_jobs_put(leaving, SIZED("/slow"), SIZED("mail"), 0, 0, NOW)));
  OK(DONE(covey_jobs_take(leaving, SIZED("/slow"), TIMEOUT_MS, NOW)));
  OK(covey_request_take_hold(last_request, &job));
  OK(covey_job_retry(job, 3600000, NULL, 0, NULL));
  OK(covey_client_shutdown(leaving, NULL, 0, NULL));
  EQUAL(COVEY_CLOSED, covey_request_wait(waiting, 0));
  covey_request_release(waiting);
  covey_hold_release(held);
  covey_hold_release(job);
  covey_client_close(leaving);

  EQUAL(COVEY_TIMEOUT, DONE(covey_jobs_take(client, SIZED("/slow"), 0, NOW)));
}

int main(void) {
  cluster = start_cluster("1");
  client = connect_to_cluster(cluster);
  RUN(only_finishing_removes_a_job);
  RUN(a_lock_is_no_job_but_fences_a_counter);
  RUN(closing_waits_for_writes_of_several_steps);
  RUN(closing_keeps_a_retrys_delay_and_grants_nothing);
  RUN(a_job_outlives_its_client);
  covey_cluster_stop(cluster);
  return 0;
}
