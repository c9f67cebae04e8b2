import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.AuthFactory;
import org.apache.hadoop.hive.metastore.HMSHandler;
import org.apache.hadoop.hive.metastore.HMSHandlerProxyFactory;
import org.apache.hadoop.hive.metastore.HmsThriftHttpServlet;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.metastore.utils.SecurityUtils;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TProcessor;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TCompactProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/**
 * Serves one Hive 4 handler on several loopback ports, through Hive's own transports,
 * authentication and servlet. Hive's main class serves one port, and HTTP on every interface. Each
 * argument is PORT[,KEY=VALUE]... with the settings of that port. TLS uses server.p12 in the
 * working folder.
 */
public class Hive4 {
  static final String HOST = "127.0.0.1";
  static final String KEY_STORE = "server.p12";
  static final String KEY_STORE_PASSWORD = "changeit";

  public static void main(String[] args) throws Exception {
    Configuration shared = MetastoreConf.newMetastoreConf();
    shared.set(
        "hadoop.security.authentication",
        System.getProperty("hadoop.security.authentication", "simple"));
    UserGroupInformation.setConfiguration(shared);
    HMSHandler base = new HMSHandler("lab", shared);
    IHMSHandler handler = HMSHandlerProxyFactory.getProxy(shared, base, false);
    for (String arg : args) {
      Configuration conf = new Configuration(shared);
      String[] parts = arg.split(",");
      for (String pair : List.of(parts).subList(1, parts.length)) {
        conf.set(pair.split("=")[0], pair.split("=")[1]);
      }
      int port = Integer.parseInt(parts[0]);
      if ("http".equals(conf.get("metastore.server.thrift.transport.mode"))) {
        serveHttp(port, conf, handler);
      } else {
        serveSockets(port, conf, base, handler);
      }
    }
  }

  static void serveSockets(int port, Configuration conf, HMSHandler base, IHMSHandler handler)
      throws Exception {
    boolean tls = conf.getBoolean("metastore.use.SSL", false);
    AuthFactory auth = new AuthFactory(HadoopThriftAuthBridge.getBridge(), conf, base);
    Method transports =
        AuthFactory.class.getDeclaredMethod(
            "getAuthTransFactory", boolean.class, Configuration.class);
    transports.setAccessible(true);
    TProcessor processor = new TSetIpAddressProcessor<>(handler);
    if (auth.isSASLWithKerberizedHadoop()) {
      processor = auth.getSaslServer().wrapProcessor(new ThriftHiveMetastore.Processor<>(handler));
    } else if (conf.getBoolean("metastore.execute.setugi", true)) {
      processor = new TUGIBasedProcessor<>(handler);
    }
    TTransportFactory factory = (TTransportFactory) transports.invoke(auth, tls, conf);
    TServerSocket socket =
        tls
            ? SecurityUtils.getServerSSLSocket(
                HOST, port, KEY_STORE, KEY_STORE_PASSWORD, "PKCS12", "", List.of())
            : SecurityUtils.getServerSocket(HOST, port);
    TThreadPoolServer.Args server =
        new TThreadPoolServer.Args(socket).processor(processor).transportFactory(factory);
    if (conf.getBoolean("metastore.thrift.compact.protocol.enabled", false)) {
      server.protocolFactory(new TCompactProtocol.Factory());
    }
    new Thread(new TThreadPoolServer(server)::serve).start();
  }

  static void serveHttp(int port, Configuration conf, IHMSHandler handler) throws Exception {
    if ("jwt".equals(conf.get("metastore.authentication"))) {
      conf.set("metastore.authentication.jwt.jwks.url", issueToken().toUri().toString());
    }
    SslContextFactory tls = null;
    if (conf.getBoolean("metastore.use.SSL", false)) {
      tls = new SslContextFactory.Server();
      tls.setKeyStorePath(KEY_STORE);
      tls.setKeyStorePassword(KEY_STORE_PASSWORD);
    }
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(
        new ServletHolder(
            new HmsThriftHttpServlet(
                new ThriftHiveMetastore.Processor<>(handler), new TBinaryProtocol.Factory(), conf)),
        "/metastore/*");
    context.setAllowNullPathInfo(true);
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server, tls);
    connector.setHost(HOST);
    connector.setPort(port);
    server.addConnector(connector);
    server.setHandler(context);
    server.start();
  }

  /** Writes a signed token to the file "token", and returns the file of its public key. */
  static Path issueToken() throws Exception {
    RSAKey key = new RSAKeyGenerator(2048).keyID("lab").generate();
    SignedJWT token =
        new SignedJWT(
            new JWSHeader.Builder(JWSAlgorithm.RS256).keyID("lab").build(),
            new JWTClaimsSet.Builder().subject("statvet").build());
    token.sign(new RSASSASigner(key));
    Files.writeString(Path.of("token"), token.serialize());
    return Files.writeString(Path.of("jwks.json"), new JWKSet(key.toPublicJWK()).toString());
  }
}
