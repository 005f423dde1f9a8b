"""An output gets the rights that the shell's > would give it, and never wider ones."""

import os
import shutil
import stat
import struct
import subprocess
import unittest

from support import EMULATOR, PROGRAM, Case

NUMBERS, KEPT, OLD = b"1\n0\n2\n", b"1\n2\n", b"old\n"
ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
USER, OTHER_USER, GROUP, OTHER_GROUP = 1201, 1202, 3401, 3402


def access_list(group, others):
    """Linux's own encoding of a list in which the owner and one more user may read and write."""
    owner_tag, user_tag, group_tag, ceiling_tag, others_tag, nobody = 1, 2, 4, 16, 32, -1
    entries = [(owner_tag, 6, nobody), (user_tag, 6, os.getuid()), (group_tag, group, nobody)]
    entries += [(ceiling_tag, 6, nobody), (others_tag, others, nobody)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def rights(path):
    status = path.stat()
    listed = os.getxattr(path, ACCESS) if ACCESS in os.listxattr(path) else None
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode), listed


class PermissionCase(Case):
    def set_list(self, path, kind, content):
        try:
            os.setxattr(path, kind, content)
        except OSError:
            self.skipTest("this file system has no access lists")


class OwnFiles(PermissionCase):
    def assert_as_by_shell(self, umask):
        subprocess.run(": >by-shell", shell=True, check=True, cwd=self.folder, umask=umask)
        self.output("-o", "kept", "--rejects", "rest", stdin=NUMBERS, umask=umask)
        for name in ["kept", "rest"]:
            self.assertEqual(rights(self.folder / name), rights(self.folder / "by-shell"))

    def test_a_new_file_follows_the_umask(self):
        self.assert_as_by_shell(0o027)
        self.assertEqual(rights(self.folder / "kept")[2], 0o640)

    def test_a_new_file_follows_the_default_access_list(self):
        self.set_list(self.folder, DEFAULT, access_list(group=6, others=0))
        self.assert_as_by_shell(0o022)
        self.assertEqual(rights(self.folder / "kept")[2:], (0o660, access_list(group=6, others=0)))

    def assert_replacing_keeps_rights(self, kept):
        before = rights(kept)
        self.output("-o", kept, stdin=NUMBERS, umask=0o027)
        self.assertEqual((kept.read_bytes(), rights(kept)), (KEPT, before))

    def test_the_mode_stays(self):
        kept = self.write("kept", OLD)
        kept.chmod(0o604)
        self.assert_replacing_keeps_rights(kept)

    def test_an_access_list_stays(self):
        kept = self.write("kept", OLD)
        self.set_list(kept, ACCESS, access_list(group=0, others=0))
        self.assert_replacing_keeps_rights(kept)

    def test_a_replacement_does_not_inherit_a_list_that_the_old_file_lacked(self):
        kept = self.write("kept", OLD)
        kept.chmod(0o640)
        self.set_list(self.folder, DEFAULT, access_list(group=6, others=4))
        self.assert_replacing_keeps_rights(kept)

    def test_a_read_only_file_is_replaced_only_by_root(self):
        kept = self.write("kept", OLD)
        kept.chmod(0o444)
        may_write = os.access(kept, os.W_OK)
        self.assertEqual(self.launch("-o", "kept", stdin=NUMBERS).returncode, 0 if may_write else 1)
        self.assertEqual(kept.read_bytes(), KEPT if may_write else OLD)


@unittest.skipUnless(os.geteuid() == 0, "only root can set up the files of several users")
class SharedFolder(PermissionCase):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o777)
        self.kept = self.write("kept", OLD)

    def give(self, owner, group, mode):
        os.chown(self.kept, owner, group)
        self.kept.chmod(mode)

    def replace_as_user(self, *more_groups):
        program = shutil.copy(PROGRAM, self.folder)  # the build folder may be private
        identity = {"user": USER, "group": GROUP, "extra_groups": more_groups}
        command = [*EMULATOR, program, "-o", "kept"]
        return subprocess.run(command, input=NUMBERS, capture_output=True, cwd=self.folder, timeout=120, **identity)

    def test_root_keeps_the_owner_and_the_group(self):
        self.give(OTHER_USER, OTHER_GROUP, 0o640)
        self.output("-o", "kept", stdin=NUMBERS)
        self.assertEqual(rights(self.kept), (OTHER_USER, OTHER_GROUP, 0o640, None))

    def test_a_member_keeps_the_group(self):
        self.give(OTHER_USER, OTHER_GROUP, 0o4660)
        run = self.replace_as_user(OTHER_GROUP)
        self.assertEqual((run.returncode, run.stderr), (0, b""))
        self.assertEqual(rights(self.kept), (USER, OTHER_GROUP, 0o660, None))

    def test_the_rights_of_one_group_do_not_pass_to_another(self):
        for old, new in [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600), (0o644, 0o644)]:
            self.give(USER, OTHER_GROUP, old)
            run = self.replace_as_user()
            self.assertEqual((run.returncode, rights(self.kept)), (0, (USER, GROUP, new, None)))
            self.assertEqual(b"warning: kept: its group" in run.stderr, new != old)

    def test_nor_do_they_through_an_access_list(self):
        self.give(USER, OTHER_GROUP, 0o600)
        self.set_list(self.kept, ACCESS, access_list(group=6, others=0))
        self.assertIn(b"warning: kept: its group", self.replace_as_user().stderr)
        self.assertEqual(rights(self.kept), (USER, GROUP, 0o600, None))

    def test_a_file_that_a_sticky_folder_protects_is_left_alone(self):
        self.folder.chmod(0o1777)
        self.give(OTHER_USER, OTHER_GROUP, 0o666)
        run = self.replace_as_user()
        self.assertIn(b"kept: cannot write: Operation not permitted", run.stderr)
        self.assertEqual((run.returncode, self.kept.read_bytes()), (1, OLD))
