import pytest

from blackspot.store.workspace import Workspace
from tests.ingest.samples import load


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    """Four crashes, few enough to count by eye."""
    return load(
        Workspace.open(tmp_path_factory.mktemp("four")),
        crashes="id,date,longitude,latitude,weather\n"
        "1,2019-12-31,-1.51,53.81,rain\n2,2020-01-01,-1.52,53.82,fine\n3,2020-06-30,,,\n4,2021-03-14,-1.56,53.86,snow\n",
        vehicles="id,vehicle,type,driver_sex\n"
        "1,1,car,male\n1,2,bus,female\n2,1,car,female\n3,1,bus,male\n3,2,car,female\n4,1,van,male\n",
        people="id,vehicle,class,age,sex,hurt\n"
        "1,1,pedestrian,10,female,serious\n1,1,driver,40,male,slight\n"
        "2,1,pedestrian,70,male,fatal\n2,1,passenger,17,female,slight\n"
        "3,1,passenger,18,female,slight\n"
        "4,1,driver,,male,slight\n",
    )
