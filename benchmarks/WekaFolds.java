import com.sun.management.OperatingSystemMXBean;
import java.io.FileReader;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;

/**
 * Arguments: an ARFF file that ends with the class and a fold number, runs, a classifier, and its options.
 * Prints two CPU times in seconds: the first run's in the whole process, with Java's compiler and garbage collector,
 * and the best run's in this thread alone. Then the probabilities of each record that has a fold from 0 up.
 */
public class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        Instances records = new Instances(new FileReader(arguments[0]));
        double[] folds = records.attributeToDoubleArray(records.numAttributes() - 1);
        records.deleteAttributeAt(records.numAttributes() - 1);
        records.setClassIndex(records.numAttributes() - 1);
        OperatingSystemMXBean process = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        double[][] answers = new double[folds.length][];
        long first = 0, least = Long.MAX_VALUE;
        for (int run = 0; run < Integer.parseInt(arguments[1]); run++) {
            long spent = 0;
            for (int fold = 0; fold <= Arrays.stream(folds).max().getAsDouble(); fold++) {
                Instances training = new Instances(records, folds.length);
                for (int i = 0; i < folds.length; i++) {
                    if (folds[i] != fold) training.add(records.instance(i));
                }
                String[] options = Arrays.copyOfRange(arguments, 3, arguments.length);
                Classifier model = Classifier.forName(arguments[2], options);
                long processStart = process.getProcessCpuTime();
                long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
                model.buildClassifier(training);
                for (int i = 0; i < folds.length; i++) {
                    if (folds[i] == fold) answers[i] = model.distributionForInstance(records.instance(i));
                }
                spent += ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
                if (run == 0) first += process.getProcessCpuTime() - processStart;
            }
            least = Math.min(least, spent);
        }
        System.out.println(Arrays.toString(new double[] {first / 1e9, least / 1e9}));
        for (double[] answer : answers) {
            if (answer != null) System.out.println(Arrays.toString(answer));
        }
    }
}
