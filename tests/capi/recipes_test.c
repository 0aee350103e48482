/* Tests of handle ownership in each recipe. The scenarios in tests/languages test behaviour. */

#include "tests/capi/support.h"

static covey_cluster* cluster;
static covey_client* first;
static covey_client* second;

static covey_view* take_view(covey_status started) {
  covey_view* view = NULL;
  OK(started);
  OK(covey_request_take_view(last_request, &view));
  return view;
}

/* Returns the first snapshot that has `count` entries. */
static covey_snapshot* await_entries(covey_view* view, size_t count) {
  for (;;) {
    covey_snapshot* snapshot = NULL;
    OK(covey_view_snapshot(view, 0, &snapshot));
    if (covey_snapshot_count(snapshot) == count) {
      return snapshot;
    }
    OK(DONE(covey_view_await_change(view, covey_snapshot_revision(snapshot), NOW)));
    covey_snapshot_release(snapshot);
  }
}

static void a_lock_passes_on_with_a_higher_token(void) {
  covey_hold* old = lock(first, "/job");
  covey_hold* next = NULL;
  covey_request* waiting = NULL;
  EQUAL(COVEY_TIMEOUT, DONE(covey_lock_acquire(second, SIZED("/job"), 0, COVEY_LOCK_SHARED, NOW)));
  OK(covey_lock_acquire(second, SIZED("/job"), COVEY_FOREVER, 0, NULL, 0, &waiting));
  EQUAL(COVEY_PENDING, covey_request_wait(waiting, 20));
  EQUAL(COVEY_PENDING, covey_request_take_hold(waiting, &next));

  OK(DONE(covey_hold_unlock(old, NOW)));
  EQUAL(COVEY_LOCK_LOST, covey_hold_check(old));
  OK(covey_request_wait(waiting, TIMEOUT_MS));
  OK(covey_request_take_hold(waiting, &next));
  covey_request_release(waiting);
  OK(covey_hold_check(next));
  CHECK(covey_hold_token(next) > covey_hold_token(old));
  covey_hold_release(old);
  covey_hold_release(next);
}

static void unwanted_holds_are_withdrawn(void) {
  covey_request* untaken = NULL;
  covey_request* cancelled = NULL;
  covey_request* released = NULL;
  OK(covey_lock_acquire(first, SIZED("/job"), COVEY_FOREVER, 0, NULL, 0, &untaken));
  OK(covey_request_wait(untaken, TIMEOUT_MS));
  OK(covey_lock_acquire(second, SIZED("/job"), COVEY_FOREVER, 0, NULL, 0, &cancelled));
  OK(covey_lock_acquire(second, SIZED("/job"), COVEY_FOREVER, 0, NULL, 0, &released));

  covey_request_cancel(cancelled);
  EQUAL(COVEY_CANCELLED, covey_request_wait(cancelled, TIMEOUT_MS));
  covey_request_release(cancelled);
  covey_request_release(released);
  covey_request_release(untaken);
  EVENTUALLY(count_children(second, "/job") == 0);
}

static void a_holder_that_is_cut_off_hears_first_and_is_fenced(void) {
  covey_options* options = NULL;
  covey_client* holder = NULL;
  OK(covey_options_create(&options));
  OK(covey_options_set(options, "session_timeout_ms", "4000"));
  OK(covey_client_open(covey_cluster_address(cluster, COVEY_ALL_SERVERS), options, &holder));
  covey_options_release(options);

  covey_hold* hold = lock(holder, "/fenced");
  covey_request* loss = NULL;
  OK(covey_hold_await_loss(hold, NULL, 0, &loss));
  OK(DONE(covey_client_create(holder, SIZED("/cursor"), SIZED("1"), 0, 0, NULL, hold, NOW)));

  const int64_t session = covey_client_session_id(holder);
  OK(covey_cluster_partition(cluster, NULL, 0, &session, 1, NULL, NULL));
  covey_hold_release(lock(second, "/fenced"));
  EQUAL(COVEY_LOCK_LOST, covey_request_wait(loss, 0));
  OK(covey_cluster_heal(cluster, 0, NULL));

  EQUAL(COVEY_LOCK_LOST, DONE(covey_client_delete(holder, SIZED("/cursor"), -1, hold, NOW)));
  EQUAL(COVEY_LOCK_LOST, DONE(covey_hold_unlock(hold, NOW)));
  SAME("1", data_of(second, "/cursor"));
  covey_request_release(loss);
  covey_hold_release(hold);
  covey_client_close(holder);
}

static void a_semaphore_counts_its_permits(void) {
  covey_hold* permit = NULL;
  OK(DONE(covey_semaphore_acquire(first, SIZED("/pool"), 1, TIMEOUT_MS, NOW)));
  OK(covey_request_take_hold(last_request, &permit));
  EQUAL(COVEY_TIMEOUT, DONE(covey_semaphore_acquire(second, SIZED("/pool"), 1, 0, NOW)));
  covey_hold_release(permit);
  OK(DONE(covey_semaphore_acquire(second, SIZED("/pool"), 1, TIMEOUT_MS, NOW)));
}

static void an_election_shows_its_leader(void) {
  covey_view* view = take_view(DONE(covey_election_watch(second, SIZED("/lead"), 0, NOW)));
  covey_hold* term = NULL;
  OK(DONE(covey_election_lead(first, SIZED("/lead"), SIZED("ann"), TIMEOUT_MS, NOW)));
  OK(covey_request_take_hold(last_request, &term));

  covey_snapshot* snapshot = await_entries(view, 1);
  covey_view_release(view);
  const covey_entry* leader = covey_snapshot_entry(snapshot, 0);
  SAME("ann", covey_entry_data(leader, NULL));
  EQUAL(covey_hold_token(term), covey_stat_czxid(covey_entry_stat(leader)));
  covey_snapshot_release(snapshot);
  covey_hold_release(term);
}

static void parties_pass_a_barrier_together(void) {
  covey_request* entering = NULL;
  covey_barrier* early = NULL;
  covey_barrier* late = NULL;
  OK(covey_barrier_enter(first, SIZED("/start"), 2, TIMEOUT_MS, NULL, 0, &entering));
  EQUAL(COVEY_PENDING, covey_request_wait(entering, 20));
  OK(DONE(covey_barrier_enter(second, SIZED("/start"), 2, TIMEOUT_MS, NOW)));
  OK(covey_request_take_barrier(last_request, &late));
  OK(covey_request_wait(entering, TIMEOUT_MS));
  OK(covey_request_take_barrier(entering, &early));
  covey_request_release(entering);

  EQUAL(COVEY_TIMEOUT, DONE(covey_barrier_leave(early, 50, NOW)));
  OK(DONE(covey_barrier_leave(late, TIMEOUT_MS, NOW)));
  covey_barrier_release(early);
  covey_barrier_release(late);
}

static void the_registry_lists_an_instance(void) {
  covey_instance* instance = NULL;
  covey_registration* registration = NULL;
  OK(covey_instance_create(SIZED("mail"), NULL, 0, SIZED("10.0.0.5"), 25, &instance));
  OK(covey_instance_set_meta(instance, SIZED("zone"), SIZED("a")));
  OK(DONE(covey_registry_register(first, NULL, 0, instance, TIMEOUT_MS, NOW)));
  covey_instance_release(instance);
  OK(covey_request_take_registration(last_request, &registration));

  covey_view* view = take_view(DONE(covey_registry_watch(second, NULL, 0, SIZED("mail"), 0, NOW)));
  covey_snapshot* snapshot = await_entries(view, 1);
  const covey_instance* listed = covey_entry_instance(covey_snapshot_entry(snapshot, 0));
  SAME("10.0.0.5", covey_instance_address(listed, NULL));
  SAME("a", covey_instance_meta_value(listed, 0, NULL));
  CHECK(covey_instance_registered(listed) > 0);
  covey_snapshot_release(snapshot);

  OK(DONE(covey_registration_withdraw(registration, NOW)));
  covey_snapshot_release(await_entries(view, 0));
  covey_registration_release(registration);
  covey_view_release(view);
}

static void config_compares_and_sets(void) {
  const char* path = "/config/mail";
  EQUAL(COVEY_NO_NODE, DONE(covey_config_watch(first, SIZED(path), COVEY_CONFIG_REQUIRED, 0, NOW)));
  covey_view* view = take_view(DONE(covey_config_watch(first, SIZED(path), 0, 0, NOW)));
  EQUAL(COVEY_INVALID_JSON, DONE(covey_config_set(first, SIZED(path), SIZED("{"), -1, 0, NOW)));
  OK(DONE(covey_config_set(first, SIZED(path), SIZED("1"), COVEY_CONFIG_MISSING, 0, NOW)));
  EQUAL(COVEY_BAD_VERSION, DONE(covey_config_set(first, SIZED(path), SIZED("2"), 5, 0, NOW)));

  covey_snapshot* snapshot = NULL;
  OK(covey_view_snapshot(view, 0, &snapshot));
  SAME("1", covey_entry_data(covey_snapshot_entry(snapshot, 0), NULL));
  covey_snapshot_release(snapshot);
  covey_view_release(view);
}

static void an_update_writes_only_over_what_it_read(void) {
  covey_update* update = NULL;
  OK(covey_update_create(first, SIZED("/updated"), &update));
  EQUAL(COVEY_NO_NODE, DONE(covey_update_read(update, NOW)));
  OK(create(first, "/updated", "{broken", 0));
  EQUAL(COVEY_BAD_VERSION, DONE(covey_update_write(update, SIZED("1"), NOW)));

  EQUAL(COVEY_INVALID_JSON, DONE(covey_update_read(update, NOW)));
  OK(DONE(covey_update_write(update, SIZED("2"), NOW)));
  EQUAL(COVEY_BAD_VERSION, DONE(covey_update_write(update, SIZED("3"), NOW)));
  SAME("2", covey_result_data(RESULT(covey_update_read(update, NOW)), NULL));
  covey_update_release(update);
  EQUAL(COVEY_CLOSED, covey_update_read(update, NULL, 0, NULL));
}

static void an_update_fails_with_the_session_in_which_it_was_created(void) {
  covey_client* client = connect_to_cluster(cluster);
  covey_update* update = NULL;
  OK(covey_update_create(client, SIZED("/late"), &update));
  EQUAL(COVEY_NO_NODE, DONE(covey_update_read(update, NOW)));

  OK(covey_cluster_expire(cluster, covey_client_session_id(client), TIMEOUT_MS, NULL));
  EVENTUALLY(covey_client_count(client, COVEY_COUNT_SESSIONS) == 2);
  EQUAL(COVEY_NO_NODE, DONE(covey_update_read(update, NOW)));
  EQUAL(COVEY_SESSION_EXPIRED, DONE(covey_update_write(update, SIZED("1"), NOW)));
  covey_update_release(update);
  covey_client_close(client);
}

static void an_update_that_was_created_without_a_session_is_tied_to_none(void) {
  covey_cluster* alone = start_cluster("1");
  covey_client* client = NULL;
  covey_update* update = NULL;
  OK(covey_cluster_pause(alone, 1, NULL));
  OK(covey_client_open(covey_cluster_address(alone, 1), NULL, &client));
  OK(covey_update_create(client, SIZED("/early"), &update));
  OK(covey_cluster_resume(alone, 1, NULL));
  OK(DONE(covey_client_await_connection(client, TIMEOUT_MS, NOW)));
  EQUAL(COVEY_NO_NODE, DONE(covey_update_read(update, NOW)));

  OK(covey_cluster_expire(alone, covey_client_session_id(client), TIMEOUT_MS, NULL));
  EVENTUALLY(covey_client_count(client, COVEY_COUNT_SESSIONS) == 2);
  OK(DONE(covey_update_write(update, SIZED("1"), NOW)));
  covey_update_release(update);
  covey_client_close(client);
  covey_cluster_stop(alone);
}

static void a_partial_snapshot_has_only_the_changes(void) {
  OK(create(first, "/tree/a/b", "", COVEY_CREATE_PARENTS));
  covey_view* view = take_view(DONE(covey_subtree_watch(first, SIZED("/tree"), 0, NOW)));
  covey_snapshot* snapshot = await_entries(view, 3);
  const int64_t revision = covey_snapshot_revision(snapshot);
  covey_snapshot_release(snapshot);

  OK(DONE(covey_client_set(first, SIZED("/tree/a"), SIZED("new"), -1, NULL, NOW)));
  OK(DONE(covey_view_await_change(view, revision, NOW)));
  OK(covey_view_snapshot(view, revision, &snapshot));
  CHECK(covey_snapshot_is_partial(snapshot));
  EQUAL(1, covey_snapshot_count(snapshot));
  SAME("/tree/a", covey_entry_path(covey_snapshot_entry(snapshot, 0)));
  covey_snapshot_release(snapshot);
  covey_view_release(view);
}

/* Takes the next event, which must be of this kind, and returns its code. */
static int32_t take_event(covey_queue* queue, int32_t kind) {
  covey_event* event = NULL;
  OK(covey_queue_poll(queue, TIMEOUT_MS, &event));
  EQUAL(kind, covey_event_kind(event));
  const int32_t code = covey_event_code(event);
  covey_event_release(event);
  return code;
}

static void a_follower_has_one_event_at_a_time_until_its_view_is_released(void) {
  covey_queue* queue = NULL;
  covey_event* none = NULL;
  OK(covey_queue_create(&queue));
  covey_view* view = take_view(DONE(covey_config_watch(first, SIZED("/followed"), 0, 0, NOW)));
  OK(covey_view_follow(view, queue, 0, NULL));
  EQUAL(COVEY_PENDING, take_event(queue, COVEY_EVENT_VIEW));

  OK(DONE(covey_config_set(first, SIZED("/followed"), SIZED("1"), -1, 0, NOW)));
  OK(DONE(covey_config_set(first, SIZED("/followed"), SIZED("2"), -1, 0, NOW)));
  EQUAL(COVEY_PENDING, take_event(queue, COVEY_EVENT_VIEW));
  EQUAL(COVEY_TIMEOUT, covey_queue_poll(queue, 0, &none));

  covey_view_release(view);
  EQUAL(COVEY_CLOSED, take_event(queue, COVEY_EVENT_COMPLETION));
  covey_queue_release(queue);
}

int main(void) {
  cluster = start_cluster("3");
  first = connect_to_cluster(cluster);
  second = connect_to_cluster(cluster);
  RUN(a_lock_passes_on_with_a_higher_token);
  RUN(unwanted_holds_are_withdrawn);
  RUN(a_holder_that_is_cut_off_hears_first_and_is_fenced);
  RUN(a_semaphore_counts_its_permits);
  RUN(an_election_shows_its_leader);
  RUN(parties_pass_a_barrier_together);
  RUN(the_registry_lists_an_instance);
  RUN(config_compares_and_sets);
  RUN(an_update_writes_only_over_what_it_read);
  RUN(an_update_fails_with_the_session_in_which_it_was_created);
  RUN(an_update_that_was_created_without_a_session_is_tied_to_none);
  RUN(a_partial_snapshot_has_only_the_changes);
  RUN(a_follower_has_one_event_at_a_time_until_its_view_is_released);
  covey_client_close(first);
  covey_client_close(second);
  covey_cluster_stop(cluster);
  return 0;
}
