import gc
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from mcap.writer import CompressionType, IndexType
from rosbags.rosbag2 import Reader
from support.sources import (
    fingerprint,
    numbered,
    numbers,
    read,
    shifted,
    stamp,
    tf,
    write_mcap,
    write_ros1,
    write_rosbag2,
)

from tea_perception.errors import InputError
from tea_perception.frame import OPTICAL_FRAME
from tea_perception.inputs import open_source
from tea_perception.settings import Settings
from tea_perception.sources.bag_writing import header
from tea_perception.sources.bags.files import storage_files
from tea_perception.sources.bags.messages import typestore
from tea_perception.sources.bags.recording import Recording

PLAIN = {"compression": CompressionType.NONE}
FAST = {"index_types": IndexType.NONE, "use_chunking": False, "use_statistics": False}
WRITERS = {
    "mcap": lambda at, entries: write_mcap(at / "茶 #1?.MCAP", entries, **PLAIN),
    "mcap zstd": lambda at, entries: write_mcap(at / "a.mcap", entries),
    "mcap lz4": lambda at, e: write_mcap(at / "a.mcap", e, compression=CompressionType.LZ4),
    "mcap fastwrite": lambda at, entries: write_mcap(at / "a.mcap", entries, **FAST),
    "mcap file zstd": lambda at, entries: write_rosbag2(at / "a", entries, "MCAP", "FILE"),
    "mcap message zstd": lambda at, entries: write_rosbag2(at / "a", entries, "MCAP", "MESSAGE"),
    "sqlite": lambda at, entries: write_rosbag2(at / "a", entries).rename(at / "茶 #1? 50%"),
    "sqlite file zstd": lambda at, entries: write_rosbag2(at / "a", entries, mode="FILE"),
    "sqlite message zstd": lambda at, entries: write_rosbag2(at / "a", entries, mode="MESSAGE"),
    "ros1": lambda at, entries: write_ros1(at / "a.bag", entries),
    "ros1 lz4": lambda at, entries: write_ros1(at / "a.bag", entries, "LZ4"),
    "ros1 bz2": lambda at, entries: write_ros1(at / "a.bag", entries, "BZ2"),
}


def storage_file(path):
    return max(path.iterdir(), key=lambda file: file.stat().st_size) if path.is_dir() else path


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_opens_and_stays_untouched(tmp_path, kind):
    mount = tf(stamp(0), "base_link", OPTICAL_FRAME, shifted(z=0.5), "/tf_static")
    path = WRITERS[kind](tmp_path, [mount, *numbered(7)])
    before = fingerprint(tmp_path)
    for given in {path, storage_file(path)}:
        items, source = read(given, target_frame="base_link")
        assert numbers(items) == list(range(7))
        assert (source.expected_count, source.notices) == (7, [])
        assert items[3].stamp_ns == stamp(3)
        assert items[3].pose.target_from_camera[2, 3] == 0.5
    assert fingerprint(tmp_path) == before


@pytest.mark.parametrize("zero_filled", [False, True])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_bag_cut_short_gives_what_is_there(tmp_path, kind, zero_filled):
    entries = numbered(40)
    path = WRITERS[kind](tmp_path, entries)
    file = storage_file(path)
    (file.parent / "metadata.yaml").unlink(missing_ok=True)
    whole = file.read_bytes()
    kept = whole[: len(whole) * 7 // 10]
    file.write_bytes(kept.ljust(len(whole), b"\0") if zero_filled else kept)
    before = fingerprint(tmp_path)

    items, source = read(path)

    frames = [item for item in items if not isinstance(item, Exception)]
    assert 18 <= len(frames) <= 30
    assert numbers(frames) == list(range(len(frames)))
    for number, frame in enumerate(frames):
        assert frame.color.tobytes() == entries[3 * number + 1][2].data.tobytes()
        assert (frame.depth == 400 + number).all()
    assert "cut short or damaged: what can be read ends 2." in " ".join(source.notices)
    assert fingerprint(tmp_path) == before


@pytest.mark.parametrize("kind", ["mcap", "mcap zstd", "sqlite", "ros1", "sqlite file zstd"])
def test_a_cut_anywhere_gives_frames_or_a_sentence(tmp_path, kind):
    file = storage_file(WRITERS[kind](tmp_path, numbered(3)))
    whole = file.read_bytes()
    for size in [0, 5, 17, 40, 100, *range(200, len(whole), 3571), len(whole) - 1]:
        file.write_bytes(whole[:size])
        try:
            found = [number for number in numbers(read(file)[0]) if isinstance(number, int)]
        except InputError as error:
            assert file.name in str(error)
        else:
            assert found == list(range(len(found)))


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", numbered(12))
    pieces = path.read_bytes().split(b"\x28\xb5\x2f\xfd")
    magic = b"\x28\xb5\x2f\xfd"
    path.write_bytes(magic.join(pieces[:2]) + b"oops" + magic.join(pieces[2:]))
    items, source = read(path)
    found = [number for number in numbers(items) if isinstance(number, int)]
    assert (found[0], found[-1]) == (0, 11)
    assert 8 <= len(found) < 12
    assert "damaged parts" in source.notices[0]


@pytest.mark.parametrize("checkpointed", [False, True])
def test_sqlite_in_wal_mode_is_read_whole_and_gains_no_files(tmp_path, checkpointed):
    file = storage_file(write_rosbag2(tmp_path / "a", numbered(6)))
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        last = db.execute("SELECT * FROM messages WHERE id > 9").fetchall()
        db.execute("DELETE FROM messages WHERE id > 9")
        db.execute("PRAGMA journal_mode = WAL")
        db.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", last)
        shutil.copytree(file.parent, tmp_path / "killed", ignore=shutil.ignore_patterns("*-shm"))
    folder = file.parent if checkpointed else tmp_path / "killed"
    before = fingerprint(tmp_path)
    folder.chmod(0o555)
    try:
        assert numbers(read(folder)[0]) == list(range(6))
    finally:
        folder.chmod(0o755)
    assert fingerprint(tmp_path) == before


def test_splits_play_in_order_and_pair_across_files(tmp_path):
    entries = numbered(8)
    for part in range(12):
        write_mcap(tmp_path / f"row_{part}.mcap", entries[2 * part : 2 * part + 2])
    (tmp_path / "row_12.mcap").touch()
    items, source = read(tmp_path)
    assert numbers(items) == list(range(8))
    assert "row_12.mcap is empty" in " ".join(source.notices)


def test_a_file_that_the_metadata_lists_is_missed(tmp_path):
    write_mcap(tmp_path / "a_0.mcap", numbered(1))
    text = "rosbag2_bagfile_information: {relative_file_paths: [a/a_0.mcap, a/a_1.mcap]}"
    (tmp_path / "metadata.yaml").write_text(text)
    assert "lists a_1.mcap, which" in read(tmp_path / "metadata.yaml")[1].notices[0]


def test_a_bag_written_topic_by_topic_is_merged(tmp_path):
    entries = sorted(numbered(50), key=lambda entry: entry[0])
    assert numbers(read(write_ros1(tmp_path / "a.bag", entries))[0]) == list(range(50))


def test_compression_threads_may_finish_out_of_turn(tmp_path):
    entries = numbered(6)
    entries[4], entries[10] = entries[10], entries[4]
    path = write_rosbag2(tmp_path / "a", entries, mode="MESSAGE")
    assert numbers(read(path)[0]) == list(range(6))


def test_memory_does_not_grow_with_length(tmp_path):
    def entries():
        messages = numbered(1)
        for n in range(0, 1200, 4):
            yield tf(stamp(n), "odom", OPTICAL_FRAME, shifted(x=n))
            for topic, _, message in messages:
                message.header = header(stamp(n), OPTICAL_FRAME)
                yield topic, stamp(n), message

    path, held_bytes = write_mcap(tmp_path / "a.mcap", entries()), []
    with closing(open_source(Settings(source=str(path), target_frame="odom"))) as source:
        tracemalloc.start()
        for number, frame in enumerate(source):
            assert frame.pose.target_from_camera[0, 3] == 4 * number
            if number in (50, 290):
                gc.collect()
                held_bytes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    # Keeping each frame's transform alone would add about 50 kB.
    assert held_bytes[1] - held_bytes[0] < 30_000


def test_other_files_and_folders_get_a_sentence(tmp_path):
    for name, sentence in (("nothing", "does not exist"), (".", "holds no bag file")):
        with pytest.raises(InputError, match=sentence):
            read(tmp_path / name)
    (tmp_path / "notes.txt").write_text("These are some notes about a bag.")
    with pytest.raises(InputError, match="not an MCAP, SQLite or ROS 1 bag"):
        read(tmp_path / "notes.txt")
    write_rosbag2(tmp_path / "monday", numbered(1))
    with pytest.raises(InputError, match="such as monday"):
        read(tmp_path)


def test_bags_of_rosbag2_list_their_topics(shared_data):
    folders = sorted((shared_data / "bags" / "rosbag2").glob("*-*"))
    assert len(folders) == 6
    for folder in folders:
        for path in (folder, storage_file(folder)):
            with pytest.raises(InputError, match=r"colour image \(the topics are .*\w \[\w+/msg/"):
                read(path)


def test_every_message_of_rosbag2s_own_bags_is_read(shared_data):
    for folder in (shared_data / "bags" / "rosbag2").glob("*-*"):
        with closing(Recording(folder, [])) as recording:
            ours = sorted(
                (m.log_ns, bytes(m.read(m.size))) for m in recording.messages(lambda *_: True)
            )
        theirs = []
        for file in storage_files(folder):
            with Reader(file) as reader:
                theirs += [(log_ns, bytes(data)) for _, log_ns, data in reader.messages()]
        assert len(ours) >= 20
        assert ours == sorted(theirs)


def test_the_librealsense_bag_is_refused_as_unaligned(shared_data):
    with pytest.raises(InputError, match=r"focal length 390 px.*not aligned.*focal length 613 px"):
        read(shared_data / "bags" / "realsense" / "single_depth_color_640x480.bag")


def test_a_message_that_disagrees_with_its_header_costs_one_frame(tmp_path):
    entries = numbered(5)
    topic, log_ns, message = entries[4]
    entries[4] = (
        topic,
        log_ns,
        bytes(typestore().serialize_cdr(message, message.__msgtype__))[:99],
    )
    entries[7] = (topic, entries[7][1], b"\0")
    entries[11][2].height = 4000
    items, _ = read(write_mcap(tmp_path / "a.mcap", entries))
    assert numbers(items) == [0, "bad_message", "bad_message", "bad_image", 4]


def test_a_ros1_bag_whose_recorder_was_killed_in_its_first_chunk(tmp_path):
    data = bytearray(write_ros1(tmp_path / "a.bag", numbered(2)).read_bytes())
    index_at, size_at = data.index(b"index_pos=") + 10, data.index(b"size=") + 5
    chunk_end = size_at + 8 + int.from_bytes(data[size_at : size_at + 4], "little")
    data[index_at : index_at + 8] = data[size_at : size_at + 8] = bytes(8)
    (tmp_path / "a.bag.active").write_bytes(data[:chunk_end])
    items, source = read(tmp_path / "a.bag.active")
    assert numbers(items) == [0, 1]
    assert "cut short" in source.notices[0]
