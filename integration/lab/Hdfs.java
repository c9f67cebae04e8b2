import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

/**
 * Runs Hadoop's own namenodes and datanode on loopback. Arguments: a folder, and the first
 * namenode's port.
 *
 * <p>The second namenode starts as the active one, so that a client has to look for it. Creating
 * the file "failover" in the folder swaps the two; the file is deleted once that is done.
 */
public class Hdfs {
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]);
    int port = Integer.parseInt(args[1]);
    Configuration conf = new HdfsConfiguration();
    MiniDFSNNTopology topology =
        new MiniDFSNNTopology()
            .addNameservice(
                new MiniDFSNNTopology.NSConf("lab")
                    .addNN(new MiniDFSNNTopology.NNConf("a").setIpcPort(port))
                    .addNN(new MiniDFSNNTopology.NNConf("b").setIpcPort(port + 1)));
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(conf, new File(args[0], "data")).nnTopology(topology).build();
    int active = 1;
    cluster.transitionToActive(active);
    cluster.waitActive();
    cluster.getNameNodeRpc(active).setPermission("/", new FsPermission((short) 0777));
    Files.createFile(folder.resolve("active"));

    for (Path request = folder.resolve("failover"); ; Thread.sleep(100)) {
      if (Files.exists(request)) {
        cluster.transitionToStandby(active);
        active = 1 - active;
        cluster.transitionToActive(active);
        Files.delete(request);
      }
    }
  }
}
