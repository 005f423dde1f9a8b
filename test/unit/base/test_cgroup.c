// Limits of control groups, read from a made-up /proc and /sys.
#include "../support.h"

#include "base/cgroup.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char root[64];

static void make_root(void) {
    snprintf(root, sizeof root, "/tmp/gcompact-cgroup-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_root(void) {
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(the_least_limit_on_the_way_up_counts) {
    put("/proc/self/cgroup", "0::/batch/job/step\n");
    ck_assert_uint_eq(gc_cgroup_cpus(root), UINT64_MAX);
    put("/sys/fs/cgroup/batch/cpu.max", "800000 100000\n");
    put("/sys/fs/cgroup/batch/job/cpu.max", "250000 100000\n");
    put("/sys/fs/cgroup/batch/job/step/cpu.max", "max 100000\n");
    put("/sys/fs/cgroup/batch/other/cpu.max", "100000 100000\n");
    put("/sys/fs/cgroup/batch/memory.max", "4096\n");
    put("/sys/fs/cgroup/batch/job/memory.max", "max\n");
    ck_assert_uint_eq(gc_cgroup_cpus(root), 3);
    ck_assert_uint_eq(gc_cgroup_memory(root), 4096);
}
END_TEST

START_TEST(version_1_has_a_group_for_each_controller) {
    put("/proc/self/cgroup", "5:cpuset:/other\n4:memory:/small\n3:cpu,cpuacct:/job\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000\n");
    put("/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
    put("/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    put("/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1000\n");
    put("/sys/fs/cgroup/memory/small/memory.limit_in_bytes", "8192\n");
    ck_assert_uint_eq(gc_cgroup_cpus(root), 2);
    ck_assert_uint_eq(gc_cgroup_memory(root), 8192);
}
END_TEST

START_TEST(a_container_has_its_own_group_as_the_root) {
    put("/proc/self/cgroup", "0::/not/mounted\n");
    put("/sys/fs/cgroup/cpu.max", "50000 100000\n");
    ck_assert_uint_eq(gc_cgroup_cpus(root), 1);
}
END_TEST

Suite *cgroup_suite(void) {
    Suite *suite = suite_create("cgroup");
    TCase *tcase = tcase_create("cgroup");
    tcase_add_checked_fixture(tcase, make_root, remove_root);
    tcase_add_test(tcase, the_least_limit_on_the_way_up_counts);
    tcase_add_test(tcase, version_1_has_a_group_for_each_controller);
    tcase_add_test(tcase, a_container_has_its_own_group_as_the_root);
    suite_add_tcase(suite, tcase);
    return suite;
}
