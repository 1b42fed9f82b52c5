package drivers.aigenlink;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** What the link has published in HSYCO, by names without the I/O server's. One thread uses it at a time. */
final class Datapoints {
    static final String CONNECTION = "connection";
    private static final String CONNECTION_ERROR = "connection.error";
    private static final Pattern FIELD =
            Pattern.compile("task\\.[^.]+\\.(?!(result|status|reason|pictures?|writes)$)[^.]+");
    private static final Pattern RESULT = Pattern.compile("^task\\.[^.]+\\.result$");

    private final Map<String, String> shown = new HashMap<>(); // null where HSYCO's value is not known
    private final Hsyco hsyco;
    private final Log log;

    Datapoints(Hsyco hsyco, Log log) {
        this.hsyco = hsyco;
        this.log = log;
    }

    /** HSYCO may or may not have kept the values of an I/O server that it stopped. */
    void inherit(Datapoints earlier) {
        earlier.shown.keySet().forEach(name -> shown.put(name, null));
    }

    /** Passes on an equal value too: aigen sends one only where it is an event, such as the same answer again. */
    void publish(String name, String value) {
        try {
            hsyco.publish(name, value);
            shown.put(name, value);
        } catch (RuntimeException error) {
            shown.put(name, null);
            log.error("HSYCO did not take the value of " + name + ": " + error.getClass().getName());
        }
    }

    /** No call is known that removes a datapoint, so it is emptied. */
    void clear(String name) {
        update(name, "");
        shown.remove(name);
    }

    void reconcile(Map<String, String> snapshot) {
        for (String name : new ArrayList<>(shown.keySet())) {
            if (!snapshot.containsKey(name)) {
                clear(name);
            }
        }
        snapshot.forEach((name, value) -> {
            if (!name.equals(CONNECTION) && !RESULT.matcher(name).matches()) {
                update(name, value);
            }
        });
        // A rule on a result reads its fields.
        snapshot.keySet().stream().filter(RESULT.asPredicate()).forEach(name -> update(name, snapshot.get(name)));
        // Last, so that a rule that waits for it finds all else in place.
        update(CONNECTION, snapshot.getOrDefault(CONNECTION, "offline"));
    }

    /** Nobody vouches for a task's answer now: "no parcel" must not stand for as long as aigen is away. */
    void showOffline(String reason) {
        for (String name : new ArrayList<>(shown.keySet())) {
            if (FIELD.matcher(name).matches()) {
                update(name, "unknown");
            }
        }
        update(CONNECTION_ERROR, reason);
        update(CONNECTION, "offline");
    }

    private void update(String name, String value) {
        if (!value.equals(shown.get(name))) {
            publish(name, value);
        }
    }
}
